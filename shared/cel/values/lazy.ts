import { type EvaluationError, isAbsorbable } from './errors.ts';
import type { Run } from './run.ts';
import type { Value } from './value.ts';

/** By variable name: plain JSON, any other CEL value, or a `lazy` one. `undefined` is null. */
export type Bindings = Readonly<Record<string, unknown>>;

export class Lazy {
  private outcome?: { readonly value: Value } | { readonly error: EvaluationError };
  constructor(private readonly compute: (run: Run) => unknown) {}

  get(run: Run): Value {
    try {
      this.outcome ??= { value: (this.compute(run) ?? null) as Value };
    } catch (error) {
      if (!isAbsorbable(error)) throw error;
      this.outcome = { error };
    }
    if ('error' in this.outcome) throw this.outcome.error;
    return this.outcome.value;
  }
}

/**
 * A binding that is computed when an expression first reads it, and then kept.
 * @example lazy((run) => run.lookup('namespace', () => cluster.get(Namespace, { name })))
 */
export function lazy(compute: (run: Run) => unknown): Lazy {
  return new Lazy(compute);
}
