import type { ClusterReader } from '../../../cluster/client.ts';
import type { KubernetesObject, Resource } from '../../../kubernetes/resource.ts';
import { Namespace } from '../../../kubernetes/resources.ts';
import type { GeneratorPlan } from './generator.ts';
import { Misplaced } from './pass.ts';

/**
 * The cluster as a rule reads it. All rules share the job's account, so RBAC alone would lend a
 * namespaced policy the rights of the others.
 */
export function readerFor(
  cluster: ClusterReader,
  { namespace: own }: GeneratorPlan,
  onFound: (object: KubernetesObject) => void,
): ClusterReader {
  function confine({ plural }: Resource, namespace: string | undefined) {
    if (own === undefined || namespace === own) return;
    throw new Misplaced(`it reads ${plural} outside the policy's namespace`);
  }
  return {
    ...cluster,
    async get(resource, name) {
      const isNamespace = resource.group === '' && resource.plural === Namespace.plural;
      confine(resource, isNamespace ? name.name : name.namespace);
      const found = await cluster.get(resource, name);
      if (found) onFound(found);
      return found;
    },
    async list(resource, options) {
      confine(resource, options?.namespace);
      const found = await cluster.list(resource, options);
      for (const object of found) onFound(object);
      return found;
    },
  };
}
