// ClusterPolicy and Policy.
import { kindOf } from '../../../shared/kubernetes/resource.ts';
import { cel } from '../../../shared/kyverno/extensions/cel.ts';
import { compileGeneration } from '../../../shared/kyverno/generate/rule.ts';
import type { Registries } from '../../../shared/kyverno/images/registries.ts';
import { compileImageRule } from '../../../shared/kyverno/images/rule.ts';
import type { RuleResult } from '../../../shared/kyverno/model/result.ts';
import { compilePolicy } from '../../../shared/kyverno/rules/apply-policy.ts';
import { rulesOf } from '../../../shared/kyverno/rules/autogen.ts';
import type { Engines } from '../../../shared/kyverno/rules/rule.ts';
import { subjectOf } from '../../../shared/review/request.ts';
import { readImageRules } from '../../engines/kyverno/images/read.ts';
import { isScored, readPolicies } from '../../engines/kyverno/policies/read.ts';
import { NotStated } from './cluster.ts';
import type { Inputs } from './inputs.ts';
import { loadAlone } from './loading.ts';
import type { PolicyKind, Verdict } from './tested-policy.ts';

const unasked = () => Promise.reject(new NotStated('it asks a registry, and tests use no network'));
const NO_REGISTRIES: Registries = {
  client: {
    allows: () => true,
    digestOf: unasked,
    manifest: unasked,
    blob: unasked,
    referrers: unasked,
  },
  verifier: { verify: unasked },
};

export const clusterPolicies: PolicyKind = {
  owns: (object) =>
    kindOf(object).group === 'kyverno.io' && ['ClusterPolicy', 'Policy'].includes(object.kind),
  load(document, inputs) {
    const { folder } = loadAlone(document, inputs);
    const [read] = readPolicies(folder);
    if (!read) throw new Error('the loader passed it over');
    const policy = readImageRules(read, folder);
    const apply = compilePolicy(policy, enginesFor(inputs));
    return {
      rules: rulesOf(policy).map(({ name }) => name),
      mutates: policy.rules.some(({ mutate }) => mutate),
      async apply({ request, cluster, supplied }) {
        const [object, oldObject] = [subjectOf(request), request.oldObject ?? undefined];
        const found = await apply({ request, object, oldObject, cluster, supplied });
        const scored = isScored(object.metadata?.annotations);
        const verdicts = found.results.map(verdictOf);
        return { verdicts: scored ? verdicts : verdicts.map(softened), object: found.object };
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
    bodies: {
      generate: (rule) => compileGeneration(rule, engines),
      verifyImages: (rule, policy) =>
        compileImageRule(rule, policy, { registries: NO_REGISTRIES, afterPinning: false }),
    },
  };
  return engines;
}

function verdictOf({ rule, status, message, generated, cause }: RuleResult): Verdict {
  return { rule, status: cause instanceof NotStated ? 'unjudged' : status, message, generated };
}

function softened(verdict: Verdict): Verdict {
  return verdict.status === 'fail' ? { ...verdict, status: 'warn' } : verdict;
}
