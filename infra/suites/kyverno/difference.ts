import { stringifyJson } from '../../../shared/json/codec.ts';
import { isRecord, ownValue } from '../../../shared/json/values.ts';

const LONGEST_VALUE = 120;
const MOST_SHOWN = 5;

/**
 * Where an object is not as a test expects. A null, an empty map and an empty list count as absent,
 * since tools that print objects add and drop them.
 */
export function describeDifferences(expected: unknown, found: unknown): string | undefined {
  const all = [...differences(tidied(expected), tidied(found), '')];
  const more = all.length > MOST_SHOWN ? [`and ${all.length - MOST_SHOWN} more`] : [];
  return [...all.slice(0, MOST_SHOWN), ...more].join('; ') || undefined;
}

function* differences(expected: unknown, found: unknown, path: string): Generator<string> {
  if (isRecord(expected) && isRecord(found)) {
    for (const key of Object.keys({ ...expected, ...found })) {
      const within = path ? `${path}.${key}` : key;
      yield* differences(ownValue(expected, key), ownValue(found, key), within);
    }
  } else if (Array.isArray(expected) && Array.isArray(found)) {
    for (let at = 0; at < Math.max(expected.length, found.length); at++) {
      yield* differences(expected[at], found[at], `${path}[${at}]`);
    }
  } else if (expected !== found) yield `${path} is ${shown(found)}, not ${shown(expected)}`;
}

function tidied(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value ?? undefined;
  const kept = Object.entries(value)
    .map(([key, item]) => [key, tidied(item)] as const)
    .filter(([, item]) => item !== undefined);
  if (kept.length === 0) return undefined;
  return Array.isArray(value) ? kept.map(([, item]) => item) : Object.fromEntries(kept);
}

function shown(value: unknown): string {
  const text = value === undefined ? 'absent' : stringifyJson(value);
  return text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}…` : text;
}
