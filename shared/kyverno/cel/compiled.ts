import {
  type CompiledPolicy,
  compilePolicy,
  type Dialect,
} from '../../admission-policies/compile.ts';
import type { Expressions } from '../../admission-policies/expressions.ts';
import { type Bindings, lazy, type Program, type Run } from '../../cel/index.ts';
import { KYVERNO_CEL } from './dialect.ts';
import type { CelException, CelPolicy } from './policy.ts';

export interface Compiled extends CompiledPolicy {
  readonly inputs: ReadonlyMap<string, Program>;
}

/** Inputs are compiled as last variables, which see all others. No expression can spell their names. */
export function sourceOf({
  expressions,
  inputs,
}: Pick<CelPolicy, 'expressions' | 'inputs'>): Expressions {
  return { ...expressions, variables: [...(expressions.variables ?? []), ...inputs] };
}

const policies = new WeakMap<CelPolicy, Compiled>();
const exceptions = new WeakMap<CelException, CompiledPolicy>();

/** A cold start compiles only the policies that its request concerns. */
export function compiledPolicy(policy: CelPolicy, dialect: Dialect): Compiled {
  const known = policies.get(policy);
  if (known) return known;
  const all = compilePolicy(sourceOf(policy), dialect);
  const count = all.variables.length - policy.inputs.length;
  const inputs = new Map(all.variables.slice(count).map(({ name, program }) => [name, program]));
  const compiled = { ...all, variables: all.variables.slice(0, count), inputs };
  policies.set(policy, compiled);
  return compiled;
}

export function compiledException(exception: CelException): CompiledPolicy {
  const { matchConditions } = exception;
  const compiled = exceptions.get(exception) ?? compilePolicy({ matchConditions }, KYVERNO_CEL);
  exceptions.set(exception, compiled);
  return compiled;
}

/** For one request. Kyverno evaluates a variable once, where Kubernetes does so for each mutation. */
export function withVariablesKept(compiled: Compiled): Compiled {
  const variables = compiled.variables.map(({ name, program }) => {
    let kept: ReturnType<typeof lazy> | undefined;
    function evaluate(bindings: Bindings, run: Run) {
      kept ??= lazy((current) => program.evaluate(bindings, current));
      return kept.get(run);
    }
    return { name, program: { ...program, evaluate } };
  });
  return { ...compiled, variables };
}
