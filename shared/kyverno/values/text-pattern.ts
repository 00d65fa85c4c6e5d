// The language of a pattern's texts: wildcards, comparisons, ranges, `|` and `&`.
import { parseDuration } from './duration.ts';
import { remembered } from './remember.ts';
import { isNumber, order, quantityIn } from './scalars.ts';
import { compareVersions } from './semver.ts';
import { matchesWildcard } from './wildcard.ts';

export type Test = (value: unknown) => boolean;

const AMOUNT = String.raw`[-+]?\d+(?:\.\d+)?[A-Za-z]*`;
const RANGE = new RegExp(`^(${AMOUNT})(!?)-(${AMOUNT})$`);
const OPERATOR = /^(>=|<=|[<>!](?=.))?(.*)$/s;

export const ACCEPTS = {
  '=': (found: number) => found === 0,
  '!': (found: number) => found !== 0,
  '>': (found: number) => found > 0,
  '>=': (found: number) => found >= 0,
  '<': (found: number) => found < 0,
  '<=': (found: number) => found <= 0,
};

export function isRange(text: string): boolean {
  return RANGE.test(text);
}

export const textPattern = remembered((pattern): Test => {
  const alternatives = pattern
    .split('|')
    .map((alternative) => alternative.split('&').map((term) => compileTerm(term.trim())));
  return (value) =>
    value === pattern || alternatives.some((terms) => terms.every((term) => term(value)));
});

function compileTerm(term: string): Test {
  const [, from, outside, to] = RANGE.exec(term) ?? [];
  if (from && to) {
    const [low, high] = [
      comparison(outside ? '<' : '>=', from),
      comparison(outside ? '>' : '<=', to),
    ];
    return outside ? (value) => low(value) || high(value) : (value) => low(value) && high(value);
  }
  const [, operator = '=', operand = ''] = OPERATOR.exec(term) ?? [];
  return comparison(operator as keyof typeof ACCEPTS, operand.trim());
}

function comparison(operator: keyof typeof ACCEPTS, operand: string): Test {
  const accepts = ACCEPTS[operator];
  const measure = measureAgainst(operand);
  const isEquality = operator === '=' || operator === '!';
  return (value) => {
    const found = measure?.(value);
    if (found !== undefined) return accepts(found);
    if (value === undefined || value === null) return operator === '=' && operand === '';
    if (typeof value === 'object') return false;
    if (isEquality) return matchesWildcard(operand, String(value)) === (operator === '=');
    const newer = compareVersions(String(value), operand);
    return newer !== undefined && accepts(newer);
  };
}

/** Compares a value with an operand that is a duration or a quantity. What is absent is zero. */
function measureAgainst(operand: string): ((value: unknown) => number | undefined) | undefined {
  const duration = operand === '0' ? 0 : parseDuration(operand);
  const quantity = quantityIn(operand);
  if (duration === undefined && quantity === undefined) return undefined;
  return (given) => {
    const value = given ?? 0;
    const time = (isNumber(value) ? String(value) : value) === '0' ? 0 : parseDuration(value);
    if (duration !== undefined && time !== undefined) return order(time, duration);
    const amount = quantityIn(value);
    return quantity === undefined || amount === undefined ? undefined : order(amount, quantity);
  };
}
