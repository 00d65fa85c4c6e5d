import { ownValue } from '../json/values.ts';

export interface Step {
  readonly key: string;
  readonly isItem?: true;
  /** Of a list's item that has one. It tells the item apart when the list is reordered. */
  readonly name?: string;
}

/** `["quoted"]`, `[bare]`, or a word between dots. */
const STEP = /\["((?:[^"\\]|\\.)*)"\]|\[([^[\]]*)\]|[^.[\]]+/g;

/** Follows a violation's field, such as `spec.containers[0].image`, into an object. */
export function followField(object: unknown, field: string): { steps: Step[]; value: unknown } {
  const steps: Step[] = [];
  let value = object;
  for (const [word, quoted, bare] of field.matchAll(STEP)) {
    const key = quoted ?? bare ?? word;
    const inList = Array.isArray(value);
    value = memberOf(value, key);
    const name = inList ? memberOf(value, 'name') : undefined;
    steps.push({ key, ...(inList && { isItem: true }), ...(typeof name === 'string' && { name }) });
  }
  return { steps, value };
}

/** Of a map or a list. Anything else has none. */
export function memberOf(value: unknown, key: string): unknown {
  if (typeof value !== 'object' || value === null) return undefined;
  return ownValue(value as Record<string, unknown>, key);
}
