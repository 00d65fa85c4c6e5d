import { dirname, isAbsolute, join } from 'node:path';
import * as z from 'zod';
import { isRecord } from '../../../shared/json/values.ts';
import type { UnknownObject } from '../../../shared/kubernetes/resource.ts';
import { manifestFilesUnder } from '../../files/walk.ts';
import { contentsOf } from '../../loaders/documents.ts';
import { InputError } from '../../problems.ts';

/** A path as a file gives it, which is relative to that file. */
export function besideFile(file: string, path: string): string {
  if (/^[a-z]+:\/\//i.test(path)) {
    throw new InputError([
      { file, message: `${path} is not a local file, and tests use no network` },
    ]);
  }
  return isAbsolute(path) ? path : join(dirname(file), path);
}

/** Every document of a file or a folder, be it an object or not. */
export function valuesIn(path: string): unknown[] {
  return manifestFilesUnder([path])
    .flatMap(contentsOf)
    .map((found) => {
      if ('object' in found) return found.object;
      if ('value' in found) return found.value;
      throw new InputError([{ file: found.file, line: found.line, message: found.message }]);
    });
}

/** Unlike a cluster, a test takes objects that have no name or no version. */
export function objectsIn(path: string): UnknownObject[] {
  return valuesIn(path)
    .filter(isRecord)
    .filter(({ kind }) => typeof kind === 'string')
    .map((value) => {
      const metadata = isRecord(value.metadata) ? value.metadata : {};
      const [apiVersion, kind] = [String(value.apiVersion ?? ''), String(value.kind)];
      return { ...value, apiVersion, kind, metadata };
    });
}

export function documentIn<T extends z.ZodType>(path: string, schema: T): z.output<T> {
  return checked(valuesIn(path)[0] ?? {}, schema, path);
}

export function checked<T extends z.ZodType>(value: unknown, schema: T, file: string): z.output<T> {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  throw new InputError(
    result.error.issues.map(({ path, message }) => ({
      file,
      message: [z.core.toDotPath(path), message].filter(Boolean).join(': '),
    })),
  );
}
