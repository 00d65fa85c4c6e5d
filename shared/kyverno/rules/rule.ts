import { isUnavailable } from '../../errors/unavailable.ts';
import { jsonEqual } from '../../json/values.ts';
import type { Extensions } from '../model/extensions.ts';
import { type LoadedPolicy, type Rule, type RuleType, typeOf } from '../model/policy.ts';
import { type Outcome, RuleError, type RuleResult } from '../model/result.ts';
import type { Review } from '../model/review.ts';
import { compileMutation } from '../mutate/mutation.ts';
import { actionIn } from '../validate/failure-action.ts';
import { compileGate } from './gate.ts';
import { type Body, compileValidation } from './validation.ts';

export interface Engines extends Extensions {
  /** Compile the bodies of `generate` and `verifyImages` rules. Without one, such rules give no result. */
  readonly bodies?: Partial<Record<RuleType, (rule: Rule, policy: LoadedPolicy) => Body>>;
}

/** Nothing if the rule does not match. It may be interrupted by a read. */
export type RuleRunner = (review: Review) => RuleResult | undefined;

const UNCHANGED: Outcome = { status: 'skip', message: 'no patches applied' };
export const EXISTING_VIOLATION = 'the stored object has this violation already';

export function compileRule(policy: LoadedPolicy, rule: Rule, engines: Engines): RuleRunner {
  const type = typeOf(rule);
  const body = compileBody(policy, rule, engines);
  if (!body) return () => undefined;
  const gate = compileGate(policy, rule, engines);
  const judge = (review: Review): Outcome | undefined => {
    try {
      const admitted = gate(review);
      return admitted && 'scope' in admitted ? body(admitted) : admitted;
    } catch (error) {
      if (!(error instanceof RuleError || isUnavailable(error))) throw error;
      return { status: 'error', message: error.message, cause: error };
    }
  };
  const { validate } = rule;
  const tolerates = validate && !validate.cel && validate.allowExistingViolations !== false;
  return (review) => {
    const outcome = judge(review);
    if (!outcome) return undefined;
    const result = { rule: rule.name, type, ...outcome };
    if (!validate || (outcome.status !== 'fail' && outcome.status !== 'error')) return result;
    const action = actionIn(review, policy, validate);
    if (outcome.status === 'error') return { ...result, action };
    const before = tolerates && action === 'Enforce' && creationOfStored(review);
    if (before && judge(before)?.status === 'fail') {
      return { ...result, status: 'skip', message: EXISTING_VIOLATION };
    }
    return { ...result, action, status: policy.scored ? 'fail' : 'warn' };
  };
}

function creationOfStored(review: Review): Review | undefined {
  const { request, oldObject } = review;
  if (request.operation !== 'UPDATE' || !oldObject) return undefined;
  const { 'request.operation': _, ...values } = review.supplied?.values ?? {};
  const supplied = review.supplied && { ...review.supplied, values };
  return {
    ...review,
    supplied,
    request: { ...request, operation: 'CREATE' },
    object: oldObject,
    oldObject: undefined,
  };
}

function compileBody(policy: LoadedPolicy, rule: Rule, engines: Engines): Body | undefined {
  const type = typeOf(rule);
  if (type === 'validate') return compileValidation(policy, rule, engines);
  if (type !== 'mutate') return engines.bodies?.[type]?.(rule, policy);
  const mutate = compileMutation(rule.mutate ?? {}, { extensions: engines, depth: 0 });
  return ({ scope }) => {
    const { object } = scope.review;
    const patched = mutate(scope, object);
    return jsonEqual(patched, object) ? UNCHANGED : { status: 'pass', message: 'mutated', patched };
  };
}
