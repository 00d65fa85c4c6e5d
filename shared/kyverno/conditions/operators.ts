import { jsonEqual } from '../../json/values.ts';
import { parseDuration, SECOND } from '../values/duration.ts';
import { isNumber, numberIn, order, quantityIn } from '../values/scalars.ts';
import { compareVersions } from '../values/semver.ts';
import { ACCEPTS } from '../values/text-pattern.ts';
import { matchesWildcard } from '../values/wildcard.ts';
import { membership } from './membership.ts';

export type Operator = (key: unknown, value: unknown) => boolean;

const timeIn = (value: unknown) =>
  isNumber(value) ? Number(value) * SECOND : value === '0' ? 0 : parseDuration(value);

function ordered<T extends number | bigint>(left: T | undefined, right: T | undefined) {
  return left === undefined || right === undefined ? undefined : order(left, right);
}

/** Beside a duration, a number is seconds. */
function compareDurations(key: unknown, value: unknown): number | undefined {
  if (parseDuration(key) === undefined && parseDuration(value) === undefined) return undefined;
  return ordered(timeIn(key), timeIn(value));
}

function equals(key: unknown, value: unknown): boolean {
  if (isNumber(key)) return ordered(key, numberIn(value)) === 0;
  if (typeof key !== 'string') return jsonEqual(key, value);
  if (key === value) return true;
  const time = compareDurations(key, value);
  if (time !== undefined || typeof value !== 'string') return time === 0;
  const amount = ordered(quantityIn(key), quantityIn(value));
  return amount === undefined ? matchesWildcard(value, key) : amount === 0;
}

function compare(key: unknown, value: unknown): number | undefined {
  if (isNumber(key) && isNumber(value)) return order(key, value);
  return (
    compareDurations(key, value) ??
    ordered(quantityIn(key), quantityIn(value)) ??
    compareVersions(String(key), String(value))
  );
}

const ORDERS = {
  greaterthan: '>',
  greaterthanorequals: '>=',
  lessthan: '<',
  lessthanorequals: '<=',
} as const;

const comparing =
  (measure: typeof compare, sign: keyof typeof ACCEPTS): Operator =>
  (key, value) => {
    const found = measure(key, value);
    return found !== undefined && ACCEPTS[sign](found);
  };

const differs: Operator = (key, value) => !equals(key, value);
const allIn = membership((keys, has) => keys.every(has));
const anyNotIn = membership((keys, has) => !keys.every(has));

const OPERATORS = new Map<string, Operator>([
  ['equal', equals],
  ['equals', equals],
  ['notequal', differs],
  ['notequals', differs],
  ['in', allIn],
  ['allin', allIn],
  ['notin', anyNotIn],
  ['anynotin', anyNotIn],
  ['anyin', membership((keys, has) => keys.some(has))],
  ['allnotin', membership((keys, has) => !keys.some(has))],
  ...Object.entries(ORDERS).flatMap(([name, sign]): [string, Operator][] => [
    [name, comparing(compare, sign)],
    [`duration${name}`, comparing((key, value) => ordered(timeIn(key), timeIn(value)), sign)],
  ]),
]);

/** Names are read in any case. No operator holds for a key that is null. */
export function operatorNamed(name: string): Operator | undefined {
  const operator = OPERATORS.get(name.toLowerCase());
  return operator && ((key, value) => key !== null && key !== undefined && operator(key, value));
}
