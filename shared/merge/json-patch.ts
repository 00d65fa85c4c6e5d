// RFC 6902 as the API server reads it. An index may count from the end, `replace` may add a key, and
// a key that is absent is copied as null.
import jsonPatch from 'fast-json-patch';
import { stringifyJson } from '../json/codec.ts';
import { copyJson, isRecord, jsonEqual, ownValue } from '../json/values.ts';
import { PatchError } from './patch-error.ts';

export interface JsonPatchStep {
  readonly op: string;
  readonly path: string;
  readonly from?: string;
  readonly value?: unknown;
}

/** Each `copy` can double an object. The API server stops at the size of its largest request. */
const MOST_COPIED_BYTES = 3 * 1024 * 1024;

/** Where a pointer leads. A list's `key` is an index that is in range. */
interface Place {
  readonly parent: object;
  readonly key: string;
  readonly value: unknown;
}

/** A patched copy of `object`, or `undefined` if a `test` fails. */
export function applyJsonPatch(object: object, steps: readonly JsonPatchStep[]): unknown {
  const holder = { root: copyJson(object) };
  let copied = 0;
  for (const step of steps) {
    const find = (pointer = '', adding = false) => placeOf(holder, pointer, step.op, adding);
    if (step.op === 'test') {
      const { value } = find(step.path);
      if (value === undefined || !jsonEqual(value, step.value ?? null)) return undefined;
    } else if (step.op === 'copy') {
      const { value = null } = find(step.from);
      copied += stringifyJson(value).length;
      if (copied > MOST_COPIED_BYTES) throw new PatchError('it copies more than 3 MiB');
      write('add', find(step.path, true), value);
    } else edit(step, find);
  }
  return holder.root;
}

function edit(step: JsonPatchStep, find: (pointer?: string, adding?: boolean) => Place): void {
  const { op, path, from, value = null } = step;
  if (op === 'add' || op === 'replace') write(op, find(path, op === 'add'), value);
  else if (op === 'remove' || op === 'move') {
    const pointer = op === 'move' ? from : path;
    const source = find(pointer);
    if (source.value === undefined || !pointer) throw missing(op, pointer ?? '');
    write('remove', source, null);
    if (op === 'move') write('add', find(path, true), source.value);
  } else throw new PatchError(`${JSON.stringify(op)} is not an operation`);
}

function write(op: 'add' | 'replace' | 'remove', { parent, key }: Place, value: unknown): void {
  // Assigning to `__proto__` would set the prototype, unless there is such a property already.
  if (key === '__proto__') {
    Object.defineProperty(parent, key, { writable: true, enumerable: true, configurable: true });
  }
  const path = `/${jsonPatch.escapePathComponent(key)}`;
  jsonPatch.applyOperation(parent, { op, path, value: copyJson(value) }, false, true, false);
}

function placeOf(holder: { root: unknown }, pointer: string, op: string, adding: boolean): Place {
  const [start, ...keys] = pointer.split('/').map(jsonPatch.unescapePathComponent);
  if (start !== '' || (adding && keys.length === 0)) throw missing(op, pointer);
  return keys.reduce<Place>(
    ({ value: parent }, key, at) => {
      if (isRecord(parent)) return { parent, key, value: ownValue(parent, key) };
      if (!Array.isArray(parent)) throw missing(op, pointer);
      const length = parent.length + (adding && at === keys.length - 1 ? 1 : 0);
      const given = key === '-' && length > parent.length ? '-1' : key;
      const index = Number(given) + (Number(given) < 0 ? length : 0);
      if (!/^[+-]?\d+$/.test(given) || index < 0 || index >= length) throw missing(op, pointer);
      return { parent, key: String(index), value: parent[index] };
    },
    { parent: holder, key: 'root', value: holder.root },
  );
}

function missing(op: string, pointer: string): PatchError {
  return new PatchError(`${op} operation does not apply: the object has no ${pointer || 'parent'}`);
}
