// ClusterPolicy and Policy.
import { kindOf } from '../../../shared/kubernetes/resource.ts';
import { cel } from '../../../shared/kyverno/extensions/cel.ts';
import { compileGeneration } from '../../../shared/kyverno/generate/rule.ts';
import type { RuleResult } from '../../../shared/kyverno/model/result.ts';
import { compilePolicy } from '../../../shared/kyverno/rules/apply-policy.ts';
import { rulesOf } from '../../../shared/kyverno/rules/autogen.ts';
import type { Engines } from '../../../shared/kyverno/rules/rule.ts';
import { subjectOf } from '../../../shared/review/request.ts';
import { readPolicies } from '../../engines/kyverno/policies/read.ts';
import { NotStated } from './cluster.ts';
import type { Inputs } from './inputs.ts';
import { loadAlone } from './loading.ts';
import type { PolicyKind, Verdict } from './tested-policy.ts';

export const clusterPolicies: PolicyKind = {
  owns: (object) =>
    kindOf(object).group === 'kyverno.io' && ['ClusterPolicy', 'Policy'].includes(object.kind),
  load(document, inputs) {
    const policy = readPolicies(loadAlone(document, inputs).folder)[0]?.policy;
    if (!policy) throw new Error('the loader passed it over');
    const apply = compilePolicy(policy, enginesFor(inputs));
    return {
      rules: rulesOf(policy).map(({ name }) => name),
      mutates: policy.rules.some(({ mutate }) => mutate),
      async apply({ request, cluster, supplied }) {
        const [object, oldObject] = [subjectOf(request), request.oldObject ?? undefined];
        const found = await apply({ request, object, oldObject, cluster, supplied });
        return { verdicts: found.results.map(verdictOf), object: found.object };
      },
    };
  },
};

function enginesFor({ images }: Inputs): Engines {
  const engines: Engines = {
    cel,
    async imageData(reference) {
      const stated = images.find(({ image }) => image === reference);
      if (!stated)
        throw new NotStated(`it asks a registry about ${reference}; give the test a value`);
      return { ...stated, configData: stated.config };
    },
    bodies: { generate: (rule) => compileGeneration(rule, engines) },
  };
  return engines;
}

function verdictOf({ rule, status, message, generated, cause }: RuleResult): Verdict {
  return { rule, status: cause instanceof NotStated ? 'unjudged' : status, message, generated };
}
