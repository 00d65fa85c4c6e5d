import type { Program } from './environment.ts';
import { EvaluationError, isAbsorbable } from './values/errors.ts';
import type { Bindings } from './values/lazy.ts';
import type { Run } from './values/run.ts';
import { OpaqueType, type Value } from './values/value.ts';

export interface Variable {
  readonly name: string;
  readonly program: Program;
}

/** A policy's variables in one evaluation. */
interface Composition {
  readonly bindings: Bindings;
  readonly variables: readonly Variable[];
  readonly positions: ReadonlyMap<string, number>;
  /** By position, of those that have been read. */
  readonly outcomes: (Value | EvaluationError | undefined)[];
}

const VARIABLES = new OpaqueType<Composition>('kubernetes.variables', { field: read });
const POSITIONS = new WeakMap<readonly Variable[], ReadonlyMap<string, number>>();

/** The bindings with `variables`. Each is evaluated when it is first read, and at most once. */
export function withVariables(given: Bindings, variables: readonly Variable[]): Bindings {
  // What a spread makes gets a new shape when it is added to, and each read of it is then slow.
  const bindings: Record<string, unknown> = Object.assign({}, given);
  const outcomes = new Array(variables.length);
  const positions = positionsOf(variables);
  bindings.variables = VARIABLES.of({ bindings, variables, positions, outcomes });
  return bindings;
}

function positionsOf(variables: readonly Variable[]): ReadonlyMap<string, number> {
  const known = POSITIONS.get(variables);
  if (known) return known;
  const positions = new Map(variables.map(({ name }, at) => [name, at]));
  POSITIONS.set(variables, positions);
  return positions;
}

function read(composition: Composition, name: string, run: Run): Value | undefined {
  const { bindings, variables, positions, outcomes } = composition;
  const at = positions.get(name);
  if (at === undefined) return undefined;
  if (outcomes[at] === undefined) outcomes[at] = evaluate(variables[at] as Variable, bindings, run);
  const outcome = outcomes[at];
  if (outcome instanceof EvaluationError) throw outcome;
  return outcome;
}

function evaluate({ name, program }: Variable, bindings: Bindings, run: Run) {
  try {
    return program.evaluate(bindings, run);
  } catch (error) {
    if (!isAbsorbable(error)) throw error;
    return new EvaluationError(`composited variable "${name}" fails to evaluate: ${error.message}`);
  }
}
