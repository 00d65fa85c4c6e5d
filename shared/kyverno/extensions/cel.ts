// `validate.cel`, `celPreconditions` and the webhook's `matchConditions`.
import { compilePolicy } from '../../admission-policies/compile.ts';
import { bindingsFor, meetsConditions, type Subject } from '../../admission-policies/evaluate.ts';
import type { Expressions } from '../../admission-policies/expressions.ts';
import { findParams, type ParamSource } from '../../admission-policies/params.ts';
import { runValidations } from '../../admission-policies/validate.ts';
import { Unjudgeable } from '../../errors/unjudgeable.ts';
import { ownValue } from '../../json/values.ts';
import type { Extensions } from '../model/extensions.ts';
import type { Rule } from '../model/policy.ts';
import { type Outcome, PASS } from '../model/result.ts';
import type { Review } from '../model/review.ts';
import type { CelValidation } from '../model/rule-bodies.ts';
import { lazily } from '../values/remember.ts';

/** An expression without a message has the rule's. */
export function expressionsOf({ celPreconditions, validate }: Rule): Expressions {
  const { expressions = [], variables } = validate?.cel ?? {};
  const validations = expressions.map((each) => ({
    ...each,
    message: each.message || validate?.message,
  }));
  return { matchConditions: celPreconditions, variables, validations };
}

/** Under which a policy has the source of a rule's params. */
export function paramsKeyOf({ paramKind, paramRef }: CelValidation = {}): string {
  return JSON.stringify([paramKind, paramRef]);
}

const subjectOf = (review: Review) => review as Review & Subject;

export const cel: NonNullable<Extensions['cel']> = {
  conditions(matchConditions) {
    const compiled = lazily(() => compilePolicy({ matchConditions }));
    return (review) => {
      const outcome = review.reads.get('match conditions', () =>
        meetsConditions(compiled(), bindingsFor(compiled(), subjectOf(review))),
      );
      if ('error' in outcome) throw new Unjudgeable(outcome.error);
      return outcome.value;
    };
  },
  validation(rule, policy) {
    const compiled = lazily(() => compilePolicy(expressionsOf(rule)));
    const source = ownValue(policy.params, paramsKeyOf(rule.validate?.cel));
    async function judge(review: Review): Promise<Outcome> {
      const found = await paramsFor(review, source);
      if ('fault' in found) return { status: 'error', message: found.fault };
      let outcome: Outcome = { status: 'skip', message: 'cel preconditions not met' };
      for (const params of found.objects) {
        const { matched, findings } = await runValidations(compiled(), subjectOf(review), {
          params,
        });
        const [first] = findings;
        // As in the API server, an expression without an answer fails unless errors are to be ignored.
        const status = first?.isError && policy.failurePolicy === 'Ignore' ? 'error' : 'fail';
        if (first) return { status, message: first.message };
        if (matched) outcome = PASS;
      }
      return outcome;
    }
    return (review) => review.reads.get(`cel ${rule.name}`, () => judge(review));
  },
};

function paramsFor({ cluster, request }: Review, source: ParamSource | undefined) {
  return source
    ? findParams(source, { cluster, namespace: request.namespace || undefined })
    : { objects: [null] };
}
