import { RegoNumber, RegoObject, RegoSet, type Value } from '../values/value.ts';
import type { Libraries } from './libraries.ts';

export interface Evaluation {
  /** What must stay the same until it ends, such as the time. */
  readonly memo: Map<string, Value>;
  readonly library: Libraries;
}

export type Builtin = (this: Evaluation, ...operands: Value[]) => Value;
export type Builtins = Readonly<Record<string, Builtin>>;

/** A built-in has no result for its operands. As in Gatekeeper, the expression is then undefined. */
export class NoResult extends Error {}

export function noResult(): never {
  throw new NoResult();
}

export function text(operand: Value | undefined): string {
  return typeof operand === 'string' ? operand : noResult();
}

export function number(operand: Value | undefined): RegoNumber {
  return operand instanceof RegoNumber ? operand : noResult();
}

export function integer(operand: Value | undefined): number {
  return Number(number(operand).integer ?? noResult());
}

export function array(operand: Value | undefined): Value[] {
  return Array.isArray(operand) ? operand : noResult();
}

export function object(operand: Value | undefined): RegoObject {
  return operand instanceof RegoObject ? operand : noResult();
}

/** Of an array or a set. */
export function items(operand: Value | undefined): readonly Value[] {
  return operand instanceof RegoSet ? operand.items : array(operand);
}

/** For the built-ins that say whether a value is valid, whatever its type. */
export function succeeds(work: () => unknown): boolean {
  try {
    work();
    return true;
  } catch (error) {
    if (error instanceof NoResult) return false;
    throw error;
  }
}

/** Runs a library's parser, for which any error means that the text is not valid. */
export function parsed<T>(parse: () => T): T {
  try {
    return parse();
  } catch {
    return noResult();
  }
}

/** The same value for the same key, throughout an evaluation. */
export function once({ memo }: Evaluation, key: string, make: () => Value): Value {
  const value = memo.get(key) ?? make();
  memo.set(key, value);
  return value;
}
