import { isUnavailable } from '../../errors/unavailable.ts';
import { jsonEqual } from '../../json/values.ts';
import type { Extensions } from '../model/extensions.ts';
import { type LoadedPolicy, type Rule, type RuleType, typeOf } from '../model/policy.ts';
import { type Outcome, PASS, RuleError, type RuleResult } from '../model/result.ts';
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
  const { name, validate } = rule;
  const passed = { rule: name, type, ...PASS };
  const tolerates = validate && !validate.cel && validate.allowExistingViolations !== false;
  const failed = (review: Review, { message }: Outcome): RuleResult => {
    const action = actionIn(review, policy, validate);
    const before = tolerates && action === 'Enforce' && creationOfStored(review);
    if (before && judge(before)?.status === 'fail') {
      return { rule: name, type, status: 'skip', message: EXISTING_VIOLATION };
    }
    return { rule: name, type, status: policy.scored ? 'fail' : 'warn', message, action };
  };
  return (review) => {
    const outcome = judge(review);
    if (!outcome) return undefined;
    if (outcome === PASS) return passed;
    if (validate && outcome.status === 'fail') return failed(review, outcome);
    const result = { rule: name, type, ...outcome };
    const isActedOn = validate && outcome.status === 'error';
    return isActedOn ? { ...result, action: actionIn(review, policy, validate) } : result;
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
