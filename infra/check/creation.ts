import { type KubernetesObject, kindOf, type Resource } from '../../shared/kubernetes/resource.ts';
import type { AdmissionRequest } from '../../shared/review/request.ts';
import type { RequestOptions } from '../../shared/review/request-for.ts';
import { builtInResource, findResource } from '../../shared/simulator/kinds.ts';
import { simulatedRequest } from '../../shared/simulator/request.ts';
import type { Simulator } from '../../shared/simulator/simulator.ts';
import type { Kubeconfig } from '../operate/kubeconfig.ts';

export interface CreationOptions extends Pick<RequestOptions, 'namespace' | 'user'> {
  /** Of the config and, to list what would flip, of the one that would replace it. */
  readonly simulators: readonly Simulator[];
  /** What policies read. Without it, those that need a cluster are skipped. */
  readonly cluster?: Pick<Kubeconfig, 'transport' | 'client'>;
}

/**
 * Makes the request that would create a manifest. A custom kind's plural and scope come from
 * `defined`, or else from a policy that is about it, or else from the cluster.
 */
export function creationRequests(
  { simulators, cluster, namespace, user }: CreationOptions,
  defined: readonly Resource[] = [],
): (object: KubernetesObject) => Promise<AdmissionRequest> {
  const policies = simulators.flatMap((simulator) => simulator.policies);
  const known = [...defined, ...policies.flatMap(({ bound }) => bound.targets)];
  const discovered = new Map<string, Promise<Resource[]>>();
  return async (object) => {
    const type = kindOf(object);
    let resource = builtInResource(type) ?? findResource(type, known);
    if (!resource && cluster) {
      const served = discovered.get(type.group) ?? cluster.client.discover(type.group);
      discovered.set(type.group, served);
      resource = findResource(type, await served.catch(() => []));
    }
    return simulatedRequest(object, { namespace, user, resources: resource ? [resource] : [] });
  };
}
