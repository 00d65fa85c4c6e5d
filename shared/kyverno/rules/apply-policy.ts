import { isThenable } from '../../policy/eventual.ts';
import { redactorFor } from '../../policy/redact.ts';
import { type LoadedPolicy, type Rule, type RuleType, typeOf } from '../model/policy.ts';
import { settle } from '../model/reads.ts';
import type { PolicyResult, RuleResult } from '../model/result.ts';
import { type Review, type ReviewInput, startReview } from '../model/review.ts';
import { lazily } from '../values/remember.ts';
import { controllerKindsOf, generatedRules } from './autogen.ts';
import { compileRule, type Engines, type RuleRunner } from './rule.ts';

/** A promise only if a rule had to read. */
export type ApplyPolicy = (input: ReviewInput) => PolicyResult | Promise<PolicyResult>;

/** The order in which admission runs them. Each sees the object as the rules before it left it. */
const PHASES: readonly RuleType[] = ['mutate', 'verifyImages', 'validate', 'generate'];

/** Rules are compiled on first use, and autogen's are not even written until a workload comes. */
export function compilePolicy(policy: LoadedPolicy, engines: Engines = {}): ApplyPolicy {
  const compile = (rules: readonly Rule[]) =>
    PHASES.flatMap((phase) => rules.filter((rule) => typeOf(rule) === phase)).map((rule) =>
      compileRule(policy, rule, engines),
    );
  const written = lazily(() => compile(policy.rules));
  const withAutogen = lazily(() => compile([...policy.rules, ...generatedRules(policy)]));
  const controllers = controllerKindsOf(policy);
  const isConcerned = policy.matchConditions && engines.cel?.conditions(policy.matchConditions);

  function run(
    runners: readonly RuleRunner[],
    given: Review,
    results: RuleResult[],
  ): ReturnType<ApplyPolicy> {
    let review = given;
    const record = (result: RuleResult | undefined) => {
      if (!result || (policy.applyRules === 'One' && hasApplied(results, result.type))) return;
      results.push(withoutSecrets(result, review));
      if (result.patched) review = { ...review, object: result.patched };
    };
    for (let at = 0; at < runners.length; at++) {
      const runner = runners[at] as RuleRunner;
      const result = settle(() => runner(review));
      if (!isThenable(result)) record(result);
      else return result.then(record).then(() => run(runners.slice(at + 1), review, results));
    }
    return { results, object: review.object };
  }

  return (input) => {
    const review = startReview(input);
    const runners = controllers.includes(input.request.kind.kind) ? withAutogen() : written();
    if (!isConcerned) return run(runners, review, []);
    return Promise.resolve(settle(() => isConcerned(review))).then((is) =>
      run(is ? runners : [], review, []),
    );
  };
}

function withoutSecrets(result: RuleResult, { secrets }: Review): RuleResult {
  if (secrets.length === 0 || result.status === 'pass' || result.status === 'skip') return result;
  return { ...result, message: redactorFor(secrets)(result.message) };
}

function hasApplied(results: readonly RuleResult[], type: RuleType): boolean {
  return results.some(
    (result) => result.type === type && result.status !== 'skip' && result.status !== 'error',
  );
}
