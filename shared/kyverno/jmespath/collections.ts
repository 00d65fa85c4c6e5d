// Functions of objects and arrays. The standard ones are here where the library's differ: it takes
// an object with a key `expref` for an expression, and compares members by identity.
import { isRecord, jsonEqual, ownValue } from '../../json/values.ts';
import { numberIn, textOf } from '../values/scalars.ts';
import { type JmesFunction, taking, typeName } from './signature.ts';

const unfit = (value: unknown) =>
  new TypeError(`it does not take a value of type ${typeName(value)}`);

export const COLLECTIONS: Record<string, JmesFunction> = {
  keys: taking(['object'], Object.keys),
  values: taking(['object'], Object.values),
  type: taking(['any'], typeName),
  to_string: taking(['any'], textOf),
  to_number: taking(['any'], numberIn),
  length: taking(['any'], (value) => {
    if (Array.isArray(value)) return value.length;
    if (typeof value === 'string') return [...value].length;
    if (isRecord(value)) return Object.keys(value).length;
    throw unfit(value);
  }),
  contains: taking(['any', 'any'], (within, wanted) => {
    if (Array.isArray(within)) return within.some((item) => jsonEqual(item, wanted));
    if (typeof within === 'string') return typeof wanted === 'string' && within.includes(wanted);
    throw unfit(within);
  }),
  merge: (objects) =>
    Object.fromEntries(
      objects.flatMap((object) => {
        if (!isRecord(object)) throw unfit(object);
        return Object.entries(object);
      }),
    ),
  items: taking(['any', 'string', 'string'], (from, keyName, valueName) => {
    if (Array.isArray(from))
      return from.map((value, at) => ({ [keyName]: at, [valueName]: value }));
    if (!isRecord(from)) throw unfit(from);
    return Object.keys(from)
      .sort()
      .map((key) => ({ [keyName]: key, [valueName]: from[key] }));
  }),
  object_from_lists: taking(['array', 'array'], (keys, values) =>
    Object.fromEntries(keys.map((key, at) => [textOf(key), values[at] ?? null])),
  ),
  lookup: taking(['any', 'any'], (from, key) => {
    if (isRecord(from) && typeof key === 'string') return ownValue(from, key);
    if (Array.isArray(from) && Number.isInteger(key)) return from[key as number];
    throw new TypeError('it takes an object and a string, or an array and an integer');
  }),
  label_match: taking(['object', 'object'], (wanted, labels) =>
    Object.entries(wanted).every(([key, value]) => jsonEqual(value, ownValue(labels, key))),
  ),
};
