import { isRecord } from '../../shared/json/values.ts';
import type { UnknownObject } from '../../shared/kubernetes/resource.ts';
import type { FolderDocument } from '../engines/engine.ts';
import { manifestFilesUnder } from '../files/walk.ts';
import { InputError, type Problem } from '../problems.ts';
import { readAsKubectl } from '../yaml/kubectl.ts';
import { itemsOf } from '../yaml/lists.ts';
import { positionIn } from '../yaml/position.ts';
import { readText } from '../yaml/read.ts';

const MAX_FILE_BYTES = 100_000_000;

/** Something in a file that is no Kubernetes object. `text` is as much of the file as it may span. */
export interface Stray extends Problem {
  readonly text: string;
  /** Absent if it is not YAML. */
  readonly value?: unknown;
}

/** The objects in these files and folders. It throws if a file is unreadable, or is not YAML. */
export function readDocuments(paths: readonly string[]): FolderDocument[] {
  const found = manifestFilesUnder(paths).flatMap(contentsOf);
  const broken = found.filter((one) => 'message' in one).filter((one) => !('value' in one));
  if (broken.length > 0)
    throw new InputError(broken.map(({ file, line, message }) => ({ file, line, message })));
  return found.filter((one) => 'object' in one);
}

/** Read as kubectl reads it, with Lists unpacked. */
export function contentsOf(file: string): (FolderDocument | Stray)[] {
  const text = readText(file, MAX_FILE_BYTES);
  return [...readAsKubectl(text)].flatMap((document): (FolderDocument | Stray)[] => {
    if ('message' in document) return [{ ...document, file, text }];
    return itemsOf({ value: document.value, path: [] }).map(({ value, path }) => {
      const locate: FolderDocument['locate'] = (within, offset) =>
        positionIn(document, [...path, ...within], offset);
      if (isNamedObject(value)) return { object: value, file, locate };
      const message = 'needs an apiVersion, a kind and a metadata.name, spelt just so';
      return { file, ...locate([]), message, value, text: document.text };
    });
  });
}

function isNamedObject(value: unknown): value is UnknownObject {
  if (!isRecord(value) || !isRecord(value.metadata)) return false;
  const { apiVersion, kind, metadata } = value;
  return [apiVersion, kind, metadata.name].every((part) => typeof part === 'string' && part !== '');
}
