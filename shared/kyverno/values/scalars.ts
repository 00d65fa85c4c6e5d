import { stringifyJson } from '../../json/codec.ts';
import { isRecord } from '../../json/values.ts';
import { parseQuantity } from '../../kubernetes/quantity.ts';

const DECIMAL = /^[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?$/;
const STARTS_AS_NUMBER = /^[-+]?\.?\d/;

export function isNumber(value: unknown): value is number | bigint {
  return typeof value === 'number' || typeof value === 'bigint';
}

/** A number, or a text that is one. */
export function numberIn(value: unknown): number | bigint | undefined {
  if (isNumber(value)) return value;
  return typeof value === 'string' && DECIMAL.test(value) ? Number(value) : undefined;
}

/** In billionths. Kubernetes also reads `M` or `k` alone as zero, and a policy never means that. */
export function quantityIn(value: unknown): bigint | undefined {
  const isCandidate =
    isNumber(value) || (typeof value === 'string' && STARTS_AS_NUMBER.test(value));
  return isCandidate ? parseQuantity(value) : undefined;
}

/** Negative, zero or positive. */
export function order<T extends number | bigint | string>(left: T, right: T): number {
  return Number(left > right) - Number(left < right);
}

/** How a value reads inside a text. Keys are sorted, so that a hash of it is Kyverno's too. */
export function textOf(value: unknown): string {
  if (typeof value === 'string') return value;
  return typeof value === 'object' ? stringifyJson(sorted(value)) : String(value ?? null);
}

function sorted(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(sorted);
  if (!isRecord(value)) return value;
  const keys = Object.keys(value).sort();
  return Object.fromEntries(keys.map((key) => [key, sorted(value[key])]));
}
