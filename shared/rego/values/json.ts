import type { Json } from '../../json/values.ts';
import { printValue } from './text.ts';
import { RegoNumber, RegoObject, RegoSet, type Value } from './value.ts';

/** As OPA gives a result: a set is a sorted list, and a key that is no string is its JSON. */
export function toJson(value: Value): Json {
  if (value instanceof RegoNumber) {
    const number = Number(value.text);
    return Number.isSafeInteger(number) ? number : (value.integer ?? number);
  }
  if (value instanceof RegoSet) return value.items.map(toJson);
  if (value instanceof RegoObject) {
    return Object.fromEntries(value.entries.map(([key, member]) => [keyText(key), toJson(member)]));
  }
  return Array.isArray(value) ? value.map(toJson) : value;
}

export function fromJson(json: unknown): Value {
  if (typeof json === 'number' || typeof json === 'bigint') return new RegoNumber(json);
  if (typeof json === 'string' || typeof json === 'boolean') return json;
  if (Array.isArray(json)) return json.map(fromJson);
  if (typeof json !== 'object' || json === null) return null;
  return new RegoObject(Object.entries(json).map(([key, member]) => [key, fromJson(member)]));
}

/** As Go's `json.Marshal` writes it: keys in order, and what HTML minds escaped. */
export function marshal(value: Value): string {
  if (typeof value === 'string') {
    const escaped = (mark: string) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`;
    return JSON.stringify(value).replace(/[<>&\u2028\u2029]/g, escaped);
  }
  if (value instanceof RegoSet) return marshal([...value.items]);
  if (Array.isArray(value)) return `[${value.map(marshal).join(',')}]`;
  if (!(value instanceof RegoObject)) return printValue(value);
  const { entries } = new RegoObject(value.entries.map(([key, member]) => [keyText(key), member]));
  return `{${entries.map((entry) => entry.map(marshal).join(':')).join(',')}}`;
}

function keyText(key: Value): string {
  return typeof key === 'string' ? key : marshal(key);
}
