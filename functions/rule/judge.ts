import { compilePolicy } from '../../shared/admission-policies/compile.ts';
import { runMutations } from '../../shared/admission-policies/mutate.ts';
import { runValidations } from '../../shared/admission-policies/validate.ts';
import type { Bindings } from '../../shared/cel/index.ts';
import { Unjudgeable } from '../../shared/errors/unjudgeable.ts';
import type { KubernetesObject } from '../../shared/kubernetes/resource.ts';
import type { MutateContext, ValidateContext } from '../../shared/policy/context.ts';
import { dialectOf, type Params } from './params.ts';

const UNMATCHED = 'a match condition is false';

/** What differs where `object` stands for a workload's template. */
interface Setting {
  readonly extra?: Bindings;
  /** Starts each field's path. */
  readonly prefix?: string;
}

/** A rule's expressions, compiled once. */
export function ruleOf(params: Params) {
  const policy = compilePolicy(params, dialectOf(params));
  return {
    async validate(
      context: ValidateContext<KubernetesObject, unknown>,
      { extra, prefix = '' }: Setting = {},
    ): Promise<void> {
      const { matched, findings } = await runValidations(policy, context, extra);
      if (!matched) return context.skip(UNMATCHED);
      // The failure policy decides on errors alone. It must not excuse a violation beside them.
      if (findings.length > 0 && findings.every(({ isError }) => isError)) {
        throw new Unjudgeable(findings.map(({ message }) => message).join('; '));
      }
      for (const { index = -1, message, code } of findings) {
        const { field, reason } = params.validations[index] ?? {};
        const path = field ? `${prefix}${field}` : prefix.slice(0, -1);
        context.deny(path, message, reason ? { code } : undefined);
      }
    },

    /** The object as the mutations leave it. */
    async mutated(context: MutateContext<KubernetesObject, unknown>, { extra }: Setting = {}) {
      const { matched, object, errors } = await runMutations(policy, context, { extra });
      if (errors.length > 0) throw new Unjudgeable(errors.join('; '));
      if (!matched) context.skip(UNMATCHED);
      return object;
    },
  };
}

export type Rule = ReturnType<typeof ruleOf>;
