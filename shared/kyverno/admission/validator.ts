import type { KubernetesObject } from '../../kubernetes/resource.ts';
import type { ValidateContext } from '../../policy/context.ts';
import { defineValidator } from '../../policy/define.ts';
import { engineSet } from '../../policy/loaded.ts';
import type { Extensions } from '../model/extensions.ts';
import type { RuleResult } from '../model/result.ts';
import { compilePolicy } from '../rules/apply-policy.ts';
import { EXISTING_VIOLATION } from '../rules/rule.ts';
import { type DeployedRules, errorOf, judging, keyOf } from './deployed.ts';

type Context = ValidateContext<KubernetesObject, unknown>;

export function validatorsOf(all: readonly DeployedRules[], extensions: Extensions) {
  return engineSet(
    all.map((deployed) => {
      const { policy, declaration } = deployed;
      const validate = judging<Context>(
        compilePolicy(policy, extensions),
        deployed,
        ({ results }, context) => report(results, deployed, context),
      );
      return [keyOf(policy, 'validate'), defineValidator({ ...declaration, validate })];
    }),
  );
}

function report(
  results: readonly RuleResult[],
  deployed: DeployedRules,
  { deny, warn, skip }: Context,
) {
  const { policy, declaration } = deployed;
  if (results.every(({ status }) => status === 'pass')) return;
  const softened = policy.emitWarning ? 'warn' : 'audit';
  const modeOf = ({ action }: RuleResult) => (action === 'Enforce' ? undefined : softened);
  const failures = results.filter(({ status }) => status === 'fail' || status === 'warn');
  const errors = results.filter(({ status }) => status === 'error');
  // An error is the verdict, unless a failure says more or it would block for a rule that only audits.
  const decisive = errors.find((error) =>
    modeOf(error)
      ? failures.length === 0 && declaration.strictestMode !== 'enforce'
      : failures.every(modeOf),
  );
  if (decisive) throw errorOf(decisive);
  for (const failure of failures)
    deny('', `${failure.rule}: ${failure.message}`, { mode: modeOf(failure) });
  for (const error of errors) {
    deny('', `${error.rule} could not be judged: ${error.message}`, {
      mode: modeOf(error) ?? 'warn',
    });
  }
  for (const { rule, message } of results) {
    if (message === EXISTING_VIOLATION && policy.emitWarning)
      warn(`${policy.name}: ${rule}: ${message}`);
  }
  if (results.every(({ status }) => status === 'skip')) skip(results[0]?.message ?? '');
}
