import { ownValue } from '../../json/values.ts';
import type { Run } from './run.ts';
import { Boxed, type Fields, isFields, numeric, Opaque, type Value } from './value.ts';

export type Entry = readonly [key: Value, value: Value];
export type MapValue = Fields | KeyedMap;

/** A map with a key that is not a string. */
export class KeyedMap extends Boxed {
  readonly kind = 'map';
  readonly entries: ReadonlyMap<unknown, Entry>;
  constructor(entries: readonly Entry[]) {
    super();
    this.entries = new Map(entries.map((entry) => [identityOf(entry[0]), entry]));
  }
}

/** Equal numbers are one key, whatever their types. */
export function identityOf(key: Value): unknown {
  const magnitude = numeric(key);
  if (magnitude === undefined) return key instanceof Opaque ? key.value : key;
  return Number.isInteger(magnitude) ? BigInt(magnitude) : magnitude;
}

export function mapOf(entries: readonly Entry[]): MapValue {
  return entries.every(([key]) => typeof key === 'string')
    ? Object.fromEntries(entries)
    : new KeyedMap(entries);
}

export function isMap(value: Value): value is MapValue {
  return isFields(value) || value instanceof KeyedMap;
}

export function valueAt(map: MapValue, key: Value): Value | undefined {
  if (map instanceof KeyedMap) return map.entries.get(identityOf(key))?.[1];
  return typeof key === 'string' ? ownValue(map, key) : undefined;
}

export function keysOf(map: MapValue, run: Run): Value[] {
  const keys =
    map instanceof KeyedMap
      ? Array.from(map.entries.values(), ([key]) => key)
      : Object.keys(map).filter((key) => map[key] !== undefined);
  run.charge(keys.length / 2);
  return keys;
}

export function entriesOf(map: MapValue, run: Run): Entry[] {
  return keysOf(map, run).map((key) => [key, valueAt(map, key) ?? null]);
}
