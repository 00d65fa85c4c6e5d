import { isClusterError } from '../../shared/cluster/api.ts';
import { type ClusterReader, createClusterClient } from '../../shared/cluster/client.ts';
import { permits } from '../../shared/cluster/permissions.ts';
import { remembering, sparingTheSilent } from '../../shared/cluster/repeated-reads.ts';
import { describeError } from '../../shared/errors/describe.ts';
import type { KubernetesObject, Resource } from '../../shared/kubernetes/resource.ts';
import { memberOf } from '../../shared/policy/field-path.ts';
import type { AdmissionRequest } from '../../shared/review/request.ts';
import { runMutators } from '../../shared/simulator/admit.ts';
import { type LiveSimulator, readingCluster } from '../../shared/simulator/live.ts';
import { withGeneratedName } from '../../shared/simulator/request.ts';
import type { Simulator } from '../../shared/simulator/simulator.ts';
import type { Kubeconfig } from '../operate/kubeconfig.ts';
import type { Problem } from '../problems.ts';
import { InputObjects, overlaid, pathTo } from './input-overlay.ts';

type Cluster = Pick<Kubeconfig, 'client' | 'transport'>;

/** A cluster as it would be once the input is applied. */
export interface AppliedInput {
  readonly live: LiveSimulator;
  /** How policies read while they judge this request, whose own object is not applied yet. */
  connectFor(request: AdmissionRequest): Simulator['connect'];
  readonly problems: readonly Problem[];
}

/** Whether one of the policies may read the object of this request. No other is kept. */
export function isReadBy({ policies }: Simulator, request: AdmissionRequest): boolean {
  const resource = resourceOf(request);
  const access = policies.flatMap(({ bound }) => bound.declaration.access ?? []);
  const { name, namespace } = request;
  return (['get', 'list'] as const).some(
    (verb) => resource && permits(access, { verb, resource, name, namespace }),
  );
}

/** `before` reads the cluster as it is now. Its mutators decide what each request would store. */
export async function applyInput(
  before: Simulator,
  cluster: Cluster,
  requests: readonly AdmissionRequest[],
): Promise<AppliedInput> {
  const input = new InputObjects();
  const problems: Problem[] = [];
  const unread = (error: unknown) => {
    // A policy may be meant to list what the kubeconfig's user may not get.
    if (!isClusterError(error, 403)) problems.push({ message: describeError(error) });
    return undefined;
  };
  for (const sent of requests) {
    const resource = resourceOf(sent);
    const object = createdBy((await runMutators(before, sent)).request);
    if (!resource) continue;
    const { name = '', namespace } = object.metadata;
    const stored =
      problems.length === 0
        ? await cluster.client.get(resource, { name, namespace }).catch(unread)
        : undefined;
    input.add(resource, stored ? appliedTo(stored, object) : object);
  }

  const live = readingCluster(before, overlaid(cluster.transport, input));
  const reads = remembering(sparingTheSilent(cluster.transport, new AbortController().signal));
  return {
    live,
    problems,
    connectFor(request) {
      const resource = resourceOf(request);
      const own = resource && pathTo(resource, createdBy(request));
      if (!own || !input.byPath.has(own)) return live.connect;
      return (policy, signal): ClusterReader => ({
        ...createClusterClient(
          overlaid(reads, input, own),
          signal,
          policy.bound.declaration.access ?? [],
        ),
        once: live.connect?.(policy, signal).once,
      });
    },
  };
}

function createdBy(request: AdmissionRequest): KubernetesObject {
  return withGeneratedName(request).object as KubernetesObject;
}

function resourceOf({ kind, resource, object }: AdmissionRequest): Resource | undefined {
  const scope = object?.metadata?.namespace ? 'Namespaced' : 'Cluster';
  return resource && { ...kind, plural: resource.resource, scope };
}

/** Applying keeps the status, and the metadata that others have set. */
function appliedTo(stored: KubernetesObject, written: KubernetesObject): KubernetesObject {
  const metadata = { ...stored.metadata, ...written.metadata, managedFields: undefined };
  for (const key of ['labels', 'annotations'] as const) {
    metadata[key] &&= { ...stored.metadata[key], ...written.metadata[key] };
  }
  return Object.assign({}, written, { metadata, status: memberOf(stored, 'status') });
}
