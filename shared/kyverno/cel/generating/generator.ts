import { isSameKind, type KubernetesObject } from '../../../kubernetes/resource.ts';
import type { Generator } from '../../generate/job/generator.ts';
import { RuleError } from '../../model/result.ts';
import { applyPolicy } from '../apply.ts';
import { isNamespaceSelected } from '../namespace-selector.ts';
import { type GeneratingPolicy, generating } from './action.ts';

/** What the generate job runs for a GeneratingPolicy. */
export function celGenerator(policy: GeneratingPolicy): Generator {
  const { plan } = policy;
  const action = generating(policy);
  // Where it makes anything else, that must not be deleted along with the copies of a lost source.
  const [onlySource] = plan.sources.length === 1 && policy.onlyCopies ? plan.sources : [];
  return {
    ...plan,
    async generate(request, cluster) {
      const object = request.object as KubernetesObject;
      const subject = { object, oldObject: undefined, request, cluster };
      if (!(await isNamespaceSelected(policy, subject))) return [];
      let isSourceGone = false;
      const { status, message, generated, excepted } = await applyPolicy(policy, action, subject, {
        onRead(resource, found, name) {
          if (!onlySource || name === undefined || found.length > 0) return;
          isSourceGone ||= isSameKind(resource, onlySource.resource) && name === onlySource.name;
        },
      });
      if (excepted) return undefined;
      if (status !== 'error') return generated ?? [];
      if (plan.synchronize && isSourceGone) return [];
      throw new RuleError(message);
    },
  };
}
