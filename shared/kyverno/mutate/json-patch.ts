// RFC 6902 as Kyverno reads it: `add` makes the parents that are missing, `remove` of what is not
// there does nothing, and an index may count from the end. Only what is on a path is copied.
import jsonPatch from 'fast-json-patch';
import { isRecord, jsonEqual, ownValue } from '../../json/values.ts';
import { type Fields, RuleError } from '../model/result.ts';

interface Step {
  readonly op: 'add' | 'replace' | 'remove';
  readonly value?: unknown;
}

const INDEX = /^(-|-?\d+)$/;

export function applyJsonPatch(object: Fields, patch: unknown): Fields {
  if (!Array.isArray(patch) || !patch.every(isRecord)) {
    throw new RuleError('patchesJson6902 is not a list of operations');
  }
  return patch.reduce(applyOperation, object);
}

function applyOperation(object: Fields, { op, path, from, value = null }: Fields): Fields {
  const keys = keysIn(path);
  if (op === 'add' || op === 'replace' || op === 'remove')
    return edit(object, keys, { op, value }) as Fields;
  if (op === 'test') {
    if (jsonEqual(valueAt(object, keys) ?? null, value)) return object;
    throw new RuleError('a test of patchesJson6902 failed');
  }
  if (op !== 'copy' && op !== 'move') throw new RuleError('patchesJson6902 has an unknown op');
  const taken = valueAt(object, keysIn(from));
  if (taken === undefined) throw absent(op);
  const rest = op === 'move' ? edit(object, keysIn(from), { op: 'remove' }) : object;
  return edit(rest, keys, { op: 'add', value: taken }) as Fields;
}

const absent = (op: string) =>
  new RuleError(`the object lacks the path that patchesJson6902 is to ${op}`);

function keysIn(pointer: unknown): string[] {
  if (typeof pointer !== 'string' || !pointer.includes('/')) {
    throw new RuleError('a path of patchesJson6902 is not a JSON pointer');
  }
  return pointer.split('/').slice(1).map(jsonPatch.unescapePathComponent);
}

/** NaN for a key that is no index. */
function indexIn(key: string, length: number): number {
  if (key === '-') return length - 1;
  return INDEX.test(key) ? Number(key) + (key.startsWith('-') ? length : 0) : Number.NaN;
}

function valueAt(root: unknown, keys: string[]): unknown {
  return keys.reduce((holder, key) => {
    if (Array.isArray(holder)) return key === '-' ? undefined : holder[indexIn(key, holder.length)];
    return isRecord(holder) ? ownValue(holder, key) : undefined;
  }, root);
}

function edit(given: unknown, [key = '', ...rest]: string[], step: Step): unknown {
  const found = valueAt(given, [key]);
  if (found === undefined && step.op === 'remove') return given;
  if (found === undefined && step.op === 'replace' && (rest.length > 0 || !isRecord(given)))
    throw absent(step.op);
  const holder = given ?? (INDEX.test(key) ? [] : {});
  if (rest.length === 0) return write(holder, key, step);
  const value = edit(found, rest, step);
  return write(holder, key, { op: found === undefined ? 'add' : 'replace', value });
}

function write(holder: unknown, key: string, { op, value }: Step): unknown {
  if (isRecord(holder)) {
    // Defined first, so that `__proto__` is a key like any other.
    const path = `/${jsonPatch.escapePathComponent(key)}`;
    return jsonPatch.applyOperation(
      { ...holder, [key]: null },
      { op, path, value },
      false,
      true,
      false,
    ).newDocument;
  }
  if (!Array.isArray(holder)) throw absent(op);
  const length = holder.length + (op === 'add' ? 1 : 0);
  const index = indexIn(key, length);
  if (!(index >= 0 && index < length)) throw absent(op);
  return jsonPatch.applyOperation([...holder], { op, path: `/${index}`, value }).newDocument;
}
