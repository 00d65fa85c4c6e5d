import { subjectOf } from '../../review/request.ts';
import type { Deployment } from '../admission/deployed.ts';
import type { Extensions } from '../model/extensions.ts';
import type { LoadedPolicy } from '../model/policy.ts';
import { compilePolicy } from '../rules/apply-policy.ts';
import { UNMET } from '../rules/gate.ts';
import type { Engines } from '../rules/rule.ts';
import type { Generator, GeneratorPlan } from './job/generator.ts';
import { compileGeneration } from './rule.ts';

/** One `generate` rule of a ClusterPolicy or Policy. Plain JSON. */
export interface GeneratingRule extends Omit<Deployment, 'policies'> {
  readonly plan: GeneratorPlan;
  /** Its last rule is the one. It has others only where they can keep that from applying. */
  readonly policy: LoadedPolicy;
}

export function ruleGenerator({ plan, policy }: GeneratingRule, extensions: Extensions): Generator {
  const engines: Engines = {
    ...extensions,
    bodies: { generate: (rule) => compileGeneration(rule, extensions) },
  };
  const apply = compilePolicy(policy, engines);
  const own = policy.rules.at(-1);
  return {
    ...plan,
    async generate(request, cluster) {
      const { results } = await apply({ request, object: subjectOf(request), cluster });
      const result = results.find(({ rule }) => rule === own?.name);
      if (result?.status === 'error') throw result.cause;
      // A precondition on a context may ask whether the object exists. Deleting it would never end.
      const isDropped = !result || (result.message === UNMET.message && !own?.context?.length);
      return isDropped ? [] : result.generated;
    },
  };
}
