import type * as z from 'zod';
import { isRecord } from '../../../../shared/json/values.ts';
import type { Path } from '../../../yaml/read.ts';
import type { Folder, FolderDocument } from '../../engine.ts';

/** Below these, a null or an empty map is part of what the author wrote. */
const FREE_FORM = [
  'pattern',
  'anyPattern',
  'patchStrategicMerge',
  'key',
  'value',
  'default',
  'data',
];
/** Older versions of Kyverno store these as `{}` in every rule. */
const BODIES = ['validate', 'mutate', 'generate'];

/** The document's `spec`, or `undefined` after refusing all that is wrong with it. */
export function specOf<S extends z.ZodType>(schema: S, document: FolderDocument, folder: Folder) {
  return checkedAt(
    schema,
    { value: withoutBlanks(document.object.spec ?? {}), within: ['spec'] },
    document,
    folder,
  );
}

/** The same for the value at `within`. */
export function checkedAt<S extends z.ZodType>(
  schema: S,
  { value, within }: { value: unknown; within: Path },
  document: FolderDocument,
  folder: Folder,
) {
  const parsed = schema.safeParse(value);
  for (const issue of parsed.error?.issues ?? []) {
    const path = [...within, ...issue.path] as Path;
    const keys = issue.code === 'unrecognized_keys' ? issue.keys : [];
    for (const key of keys) {
      folder.refuse(document, `${key} is not a field that is known here; correct or remove it`, {
        path: [...path, key],
      });
    }
    if (keys.length === 0) folder.refuse(document, `${path.join('.')} ${wordsOf(issue)}`, { path });
  }
  return parsed.data;
}

function wordsOf({ message }: z.core.$ZodIssue): string {
  return /^[A-Z]/.test(message) ? `is wrong: ${message}` : message;
}

/** The API server drops a field that is null. */
function withoutBlanks(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutBlanks);
  if (!isRecord(value)) return value;
  return Object.fromEntries(
    Object.entries(value)
      .filter(([key, member]) => member !== null && !(BODIES.includes(key) && isHollow(member)))
      .map(([key, member]) => [key, FREE_FORM.includes(key) ? member : withoutBlanks(member)]),
  );
}

function isHollow(value: unknown): boolean {
  return (
    isRecord(value) &&
    Object.values(value).every((member) => isRecord(member) && Object.keys(member).length === 0) &&
    !('deny' in value)
  );
}
