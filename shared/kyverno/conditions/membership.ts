// What the set operators mean by "in".
import { parseJson } from '../../json/codec.ts';
import { isRecord } from '../../json/values.ts';
import { remembered } from '../values/remember.ts';
import { textOf } from '../values/scalars.ts';
import { isRange, textPattern } from '../values/text-pattern.ts';
import { hasWildcard, matchesAny, matchesWildcard } from '../values/wildcard.ts';

type Has = (key: string) => boolean;

/** A list in the policy, or in a context entry, is asked about many keys. */
const indexes = new WeakMap<unknown[], Has>();

/** Up to this many comparisons cost less than an index does. */
const FEW_COMPARISONS = 16;

const fits = (text: string, key: string) =>
  matchesWildcard(text, key) || matchesWildcard(key, text);

export function membership(holds: (keys: string[], has: Has) => boolean) {
  return (key: unknown, value: unknown): boolean => {
    const keys = Array.isArray(key) ? key : [key];
    const has = setOf(value, keys.length);
    return !!has && !isRecord(key) && holds(keys.map(textOf), has);
  };
}

/** A text may be a range, a list in JSON, or the one member. */
function setOf(value: unknown, keyCount: number): Has | undefined {
  if (Array.isArray(value)) {
    if (value.length * keyCount <= FEW_COMPARISONS)
      return (key) => value.some((one) => fits(textOf(one), key));
    if (!indexes.has(value)) indexes.set(value, indexOf(value));
    return indexes.get(value);
  }
  if (typeof value === 'object' || value === undefined) return undefined;
  return setIn(textOf(value));
}

const setIn = remembered(
  (text): Has => (isRange(text) ? textPattern(text) : indexOf(listIn(text) ?? [text])),
);

function listIn(text: string): unknown[] | undefined {
  try {
    return text.trimStart().startsWith('[') ? (parseJson(text) as unknown[]) : undefined;
  } catch {
    return undefined;
  }
}

/** Wildcards count on both sides, so that a Role's verb `*` is found among any verbs. */
function indexOf(values: unknown[]): Has {
  const texts = values.map(textOf);
  const exact = new Set(texts);
  const patterns = texts.filter(hasWildcard);
  return (key) =>
    exact.has(key) ||
    matchesAny(patterns, key) ||
    (hasWildcard(key) && texts.some((text) => matchesWildcard(key, text)));
}
