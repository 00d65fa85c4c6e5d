import type { LabelSelector, LabelSelectorRequirement } from 'kubernetes-types/meta/v1.js';
import { ownValue } from '../json/values.ts';
import { isLabelValue, isQualifiedName } from './names.ts';

const TOKEN = /[!=]=|[=!(),<>]|[^=!(),<> \t\r\n]+/g;
const SYMBOL = /^[=!(),<>]/;
const LONGEST_SELECTOR = 65_536;
const LONGEST_QUOTE = 200;
const OPERATORS: Record<string, string> = {
  '=': 'In',
  '==': 'In',
  in: 'In',
  '!=': 'NotIn',
  notin: 'NotIn',
  '>': 'Gt',
  '<': 'Lt',
};

/** What is left to read, last first, so that `pop` takes the next token. */
type Tokens = string[];

/**
 * Reads a selector as `kubectl -l` does, into `matchExpressions` alone. `>` and `<` become `Gt`
 * and `Lt`, which `matchesSelector` knows but the API server refuses inside an object.
 * @example parseLabelSelector('tier in (web, api), !legacy')
 */
export function parseLabelSelector(text: string): LabelSelector {
  if (text.length > LONGEST_SELECTOR)
    throw refusal(text, `it is over ${LONGEST_SELECTOR} characters long`);
  const tokens: Tokens = (text.match(TOKEN) ?? []).reverse();
  if (tokens.length === 0) return {};
  try {
    const matchExpressions = [readRequirement(tokens)];
    while (take(tokens, ',')) matchExpressions.push(readRequirement(tokens));
    if (tokens.length > 0) throw expected('"," or the end', tokens);
    return { matchExpressions };
  } catch (error) {
    throw refusal(text, (error as Error).message);
  }
}

/** An absent or empty selector selects everything. An unknown operator throws. */
export function matchesSelector(
  selector: LabelSelector | undefined,
  labels: Record<string, string> | undefined,
): boolean {
  if (!selector) return true;
  return (
    Object.entries(selector.matchLabels ?? {}).every(
      ([key, value]) => ownValue(labels, key) === value,
    ) && (selector.matchExpressions ?? []).every((each) => holds(each, ownValue(labels, each.key)))
  );
}

/** Whether a label with this value meets all that the selector asks of that label. */
export function allowsLabel(selector: LabelSelector | undefined, key: string, value: string) {
  if (!selector) return true;
  return (
    (ownValue(selector.matchLabels, key) ?? value) === value &&
    (selector.matchExpressions ?? []).every((each) => each.key !== key || holds(each, value))
  );
}

/** A selector as expressions alone. Unlike `matchLabels`, those of two selectors can be joined. */
export function requirementsOf(selector: LabelSelector | undefined): LabelSelectorRequirement[] {
  const labels = Object.entries(selector?.matchLabels ?? {});
  return [
    ...labels.map(([key, value]) => ({ key, operator: 'In', values: [value] })),
    ...(selector?.matchExpressions ?? []),
  ];
}

function holds({ operator, values }: LabelSelectorRequirement, value: string | undefined): boolean {
  switch (operator) {
    case 'Exists':
      return value !== undefined;
    case 'DoesNotExist':
      return value === undefined;
    case 'In':
    case 'NotIn':
      return (value !== undefined && (values ?? []).includes(value)) === (operator === 'In');
    case 'Gt':
    case 'Lt': {
      const [found, bound] = [int64(value), int64(values?.[0])];
      if (found === undefined || bound === undefined) return false;
      return operator === 'Gt' ? found > bound : found < bound;
    }
    default:
      throw new Error(
        `${quote(operator)} is not a selector operator; use In, NotIn, Exists or DoesNotExist`,
      );
  }
}

function readRequirement(tokens: Tokens): LabelSelectorRequirement {
  const negated = take(tokens, '!');
  const key = takeWord(tokens);
  if (key === undefined) throw expected('a label key', tokens);
  if (!isQualifiedName(key)) throw new Error(`${quote(key)} is not a valid label key`);
  if (negated) return { key, operator: 'DoesNotExist' };
  const symbol = tokens.at(-1);
  if (symbol === undefined || symbol === ',') return { key, operator: 'Exists' };
  const operator = ownValue(OPERATORS, symbol);
  if (!operator) throw expected('one of =, ==, !=, in, notin, > and <', tokens);
  tokens.pop();
  const values = SYMBOL.test(symbol) ? [readValue(tokens)] : readSet(tokens);
  if ((operator === 'Gt' || operator === 'Lt') && int64(values[0]) === undefined) {
    throw new Error(`${symbol} needs a 64-bit integer, not ${quote(values[0])}`);
  }
  return { key, operator, values };
}

function readSet(tokens: Tokens): string[] {
  if (!take(tokens, '(')) throw expected('"("', tokens);
  const values = new Set([readValue(tokens)]);
  while (take(tokens, ',')) {
    // Kubernetes reads commas in pairs, and refuses a pair at the end of the set.
    if (take(tokens, ',')) {
      values.add('');
      if (tokens.at(-1) === ')') throw expected('a value after ",,"', tokens);
    }
    values.add(readValue(tokens));
  }
  if (!take(tokens, ')')) throw expected('"," or ")"', tokens);
  return [...values];
}

/** The empty string is a value, so `a=` and `a in ()` are both about a label that is empty. */
function readValue(tokens: Tokens): string {
  const value = takeWord(tokens) ?? '';
  if (!isLabelValue(value)) throw new Error(`${quote(value)} is not a valid label value`);
  return value;
}

function take(tokens: Tokens, symbol: string): boolean {
  return tokens.at(-1) === symbol && tokens.pop() !== undefined;
}

function takeWord(tokens: Tokens): string | undefined {
  return SYMBOL.test(tokens.at(-1) ?? '') ? undefined : tokens.pop();
}

function expected(what: string, tokens: Tokens): Error {
  const found = tokens.length > 0 ? quote(tokens.at(-1)) : 'the end';
  return new Error(`expected ${what}, found ${found}`);
}

function refusal(text: string, cause: string): Error {
  return new Error(`${quote(text)} is not a label selector: ${cause}`);
}

function quote(value: string | undefined): string {
  const text = String(value);
  return JSON.stringify(text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}…` : text);
}

function int64(text: string | undefined): bigint | undefined {
  if (text === undefined || !/^[-+]?\d{1,63}$/.test(text)) return undefined;
  const value = BigInt(text);
  return BigInt.asIntN(64, value) === value ? value : undefined;
}
