import type { Program } from './environment.ts';
import { fail, isAbsorbable } from './values/errors.ts';
import { type Bindings, type Lazy, lazy } from './values/lazy.ts';
import type { Run } from './values/run.ts';
import { OpaqueType, type Value } from './values/value.ts';

export interface Variable {
  readonly name: string;
  readonly program: Program;
}

const VARIABLES = new OpaqueType<ReadonlyMap<string, Lazy>>('kubernetes.variables', {
  field: (members, name, run) => members.get(name)?.get(run),
});

/** The bindings with `variables`. Each is evaluated when it is first read, and at most once. */
export function withVariables(bindings: Bindings, variables: readonly Variable[]): Bindings {
  const members = new Map<string, Lazy>();
  const all = { ...bindings, variables: VARIABLES.of(members) };
  for (const variable of variables) {
    members.set(
      variable.name,
      lazy((run) => evaluate(variable, all, run)),
    );
  }
  return all;
}

function evaluate({ name, program }: Variable, bindings: Bindings, run: Run): Value {
  try {
    return program.evaluate(bindings, run);
  } catch (error) {
    if (!isAbsorbable(error)) throw error;
    return fail(`composited variable "${name}" fails to evaluate: ${error.message}`);
  }
}
