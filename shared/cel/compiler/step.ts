import { type EvaluationError, isAbsorbable, noSuchOverload } from '../values/errors.ts';
import type { Bindings } from '../values/lazy.ts';
import type { Run } from '../values/run.ts';
import type { Value } from '../values/value.ts';

export interface Frame {
  readonly run: Run;
  readonly bindings: Bindings;
  /** The variables of the enclosing macros, outermost first. */
  readonly locals: Value[];
}

/** A compiled part of an expression. */
export type Step = (frame: Frame) => Value;

export function truthOf(value: Value): boolean {
  return typeof value === 'boolean' ? value : noSuchOverload();
}

/** Throwing takes the time of many steps. */
const COST_OF_AN_ERROR = 20;

/** For the operators in which one term may decide, whatever errors the others raise. */
export function truthOrError(step: Step, frame: Frame): boolean | EvaluationError {
  try {
    return truthOf(step(frame));
  } catch (error) {
    if (!isAbsorbable(error)) throw error;
    frame.run.charge(COST_OF_AN_ERROR);
    return error;
  }
}
