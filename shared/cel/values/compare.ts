import { fail, noSuchOverload } from './errors.ts';
import { type Entry, isMap, keysOf, type MapValue, valueAt } from './maps.ts';
import type { Run } from './run.ts';
import { DURATION, TIMESTAMP } from './time.ts';
import { BYTES, isList, kindOf, numeric, Opaque, Optional, Struct, type Value } from './value.ts';

/** Charged as it goes, since a small expression can build a value that shares its parts many times. */
export function equal(left: Value, right: Value, run: Run): boolean {
  if (typeof left === 'string') {
    const mayBeEqual = typeof right === 'string' && left.length === right.length;
    run.charge(mayBeEqual ? 0.1 + left.length / 100 : 0.1);
    return left === right;
  }
  run.charge(0.1);
  if (left === null || typeof left === 'boolean') return left === right;
  if (numeric(left) !== undefined) return compareNumbers(left, right) === 0;
  if (isList(left)) {
    return (
      isList(right) &&
      left.length === right.length &&
      left.every((item, at) => equal(item, right[at] ?? null, run))
    );
  }
  return isMap(left) ? isMap(right) && equalMaps(left, right, run) : equalBoxed(left, right, run);
}

function equalMaps(left: MapValue, right: MapValue, run: Run): boolean {
  const keys = keysOf(left, run);
  return (
    keys.length === keysOf(right, run).length &&
    keys.every((key) => equalIfPresent(valueAt(left, key), valueAt(right, key), run))
  );
}

function equalIfPresent(left: Value | undefined, right: Value | undefined, run: Run): boolean {
  return left === undefined || right === undefined ? left === right : equal(left, right, run);
}

function equalBoxed(left: Value, right: Value, run: Run): boolean {
  if (left instanceof Optional) {
    return right instanceof Optional && equalIfPresent(left.value, right.value, run);
  }
  if (left instanceof Struct) {
    return right instanceof Struct && equalMaps(left.fields, right.fields, run);
  }
  if (!(left instanceof Opaque && right instanceof Opaque) || left.type !== right.type) {
    return false;
  }
  if (BYTES.holds(left)) run.charge(left.value.length / 100);
  return left.type.traits.equals?.(left.value, right.value) ?? left.value === right.value;
}

export function order<T>(left: T, right: T): number {
  if (left < right) return -1;
  return left > right ? 1 : 0;
}

/** NaN if either is NaN, or is no number. Beside a double, an integer is rounded to one. */
function compareNumbers(left: Value, right: Value): number {
  const [first, second] = [numeric(left) ?? Number.NaN, numeric(right) ?? Number.NaN];
  if (typeof first === 'bigint' && typeof second === 'bigint') return order(first, second);
  return Number.isNaN(first) || Number.isNaN(second)
    ? Number.NaN
    : order(Number(first), Number(second));
}

/** -1, 0 or 1. Values that have no order between them are an error. */
export function compare(left: Value, right: Value, run: Run): number {
  if (numeric(left) !== undefined && numeric(right) !== undefined) {
    const result = compareNumbers(left, right);
    return Number.isNaN(result) ? fail('NaN values cannot be ordered') : result;
  }
  if (kindOf(left) !== kindOf(right)) noSuchOverload();
  if (typeof left === 'string') return compareStrings(left, right as string, run);
  if (typeof left === 'boolean') return order(left, right);
  if (BYTES.holds(left) && BYTES.holds(right)) {
    run.charge(left.value.length / 100);
    return Buffer.compare(left.value, right.value);
  }
  if (!TIMESTAMP.holds(left) && !DURATION.holds(left)) noSuchOverload();
  return order(left.value, (right as Opaque<bigint>).value);
}

/** By code point, which is not the order of UTF-16 units. */
function compareStrings(left: string, right: string, run: Run): number {
  let at = 0;
  while (at < left.length && left.charCodeAt(at) === right.charCodeAt(at)) at++;
  run.charge(at / 10);
  return order(left.codePointAt(at) ?? -1, right.codePointAt(at) ?? -1);
}

export const ORDERED_KINDS = [
  ...['int', 'uint', 'double', 'bool', 'string', 'bytes'],
  ...[DURATION.name, TIMESTAMP.name],
];

/** The values of the entries, in the order of their keys. */
export function sortByKeys(entries: readonly Entry[], run: Run): Value[] {
  const kinds = entries.map(([key]) => kindOf(key));
  if (!ORDERED_KINDS.includes(kinds[0] ?? 'int')) fail('list elements must be comparable');
  if (kinds.some((kind) => kind !== kinds[0])) fail('list elements must have the same type');
  run.charge(entries.length * Math.log2(entries.length + 1));
  return entries.toSorted(([left], [right]) => compare(left, right, run)).map(([, item]) => item);
}
