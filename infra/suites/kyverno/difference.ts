import { stringifyJson } from '../../../shared/json/codec.ts';
import { isRecord, ownValue } from '../../../shared/json/values.ts';

const LONGEST_VALUE = 120;
const MOST_SHOWN = 5;

type Difference = readonly [path: string, expected: unknown, found: unknown];

/**
 * Where an object is not as a test expects. A null, an empty map and an empty list count as absent,
 * since tools that print objects add and drop them. An item of a list always counts: `ingress: [{}]`
 * admits all traffic, and `ingress: []` none.
 */
export function describeDifferences(expected: unknown, found: unknown): string | undefined {
  const isSecret = isRecord(expected) && expected.kind === 'Secret';
  const all = [...differences(tidied(expected), tidied(found), '')].map(([path, wanted, actual]) =>
    isSecret && /^(data|stringData)\b/.test(path)
      ? `${path} differs`
      : `${path} is ${shown(actual)}, not ${shown(wanted)}`,
  );
  const more = all.length > MOST_SHOWN ? [`and ${all.length - MOST_SHOWN} more`] : [];
  return [...all.slice(0, MOST_SHOWN), ...more].join('; ') || undefined;
}

function* differences(expected: unknown, found: unknown, path: string): Generator<Difference> {
  if (isRecord(expected) && isRecord(found)) {
    for (const key of Object.keys({ ...expected, ...found })) {
      const within = path ? `${path}.${key}` : key;
      yield* differences(ownValue(expected, key), ownValue(found, key), within);
    }
  } else if (Array.isArray(expected) && Array.isArray(found)) {
    for (let at = 0; at < Math.max(expected.length, found.length); at++) {
      yield* differences(expected[at], found[at], `${path}[${at}]`);
    }
  } else if (expected !== found) yield [path, expected, found];
}

function tidied(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value ?? undefined;
  if (Array.isArray(value)) {
    return value.length > 0 ? value.map((item) => tidied(item) ?? {}) : undefined;
  }
  const kept = Object.entries(value)
    .map(([key, item]) => [key, tidied(item)] as const)
    .filter(([, item]) => item !== undefined);
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}

function shown(value: unknown): string {
  const text = value === undefined ? 'absent' : stringifyJson(value);
  return text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}…` : text;
}
