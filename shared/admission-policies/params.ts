// The params objects of a binding: those that came with it, or else the cluster's.
import type { LabelSelector } from 'kubernetes-types/meta/v1.js';
import type { ClusterReader } from '../cluster/client.ts';
import { requirementsOf } from '../kubernetes/label-selector.ts';
import { apiVersionOf, type KubernetesObject, type Resource } from '../kubernetes/resource.ts';

/** A policy's `paramKind` with a binding's `paramRef`. */
export interface ParamSource {
  /** With the plural `*`, the cluster is asked which resource the kind is. */
  readonly resource: Resource;
  readonly name?: string;
  readonly selector?: LabelSelector;
  /** @default the request's */
  readonly namespace?: string;
  /** `parameterNotFoundAction` is `Deny`. */
  readonly required: boolean;
  /** The objects of the folder that the reference picks, in any namespace that it may. */
  readonly held: readonly KubernetesObject[];
}

/** The policy runs once for each object. `fault` is for its failure policy to decide. */
export type FoundParams = { objects: readonly KubernetesObject[] } | { fault: string };

export async function findParams(
  source: ParamSource,
  context: { readonly cluster: ClusterReader; readonly namespace: string | undefined },
): Promise<FoundParams> {
  const { cluster } = context;
  const namespace = source.namespace ?? context.namespace;
  const held = source.held.filter(
    ({ metadata }) => (metadata.namespace ?? namespace) === namespace,
  );
  if (held.length > 0) return { objects: held };
  const resource = await servedAs(source.resource, cluster);
  if (!resource) {
    const type = `${apiVersionOf(source.resource)}, Kind=${source.resource.kind}`;
    const cause = `failed to find resource referenced by paramKind: '${type}'`;
    return { fault: `failed to configure policy: ${cause}` };
  }
  if (resource.scope === 'Cluster' && source.namespace) return fault(NAMESPACE_OF_CLUSTER_KIND);
  if (resource.scope !== 'Cluster' && !namespace) {
    return fault(
      'cannot use namespaced paramRef in policy binding that matches cluster-scoped resources',
    );
  }
  const objects = await read({ ...source, resource, namespace }, cluster);
  return objects.length === 0 && source.required
    ? fault('no params found for policy binding with `Deny` parameterNotFoundAction')
    : { objects };
}

export const NAMESPACE_OF_CLUSTER_KIND =
  'paramRef.namespace must not be provided for a cluster-scoped `paramKind`';

function fault(cause: string): FoundParams {
  return { fault: `failed to configure binding: ${cause}` };
}

async function servedAs(resource: Resource, cluster: ClusterReader) {
  if (resource.plural !== '*') return resource;
  const served = await cluster.discover(resource.group, resource.version);
  return served.find(({ kind }) => kind === resource.kind);
}

async function read({ resource, name, namespace, selector }: ParamSource, cluster: ClusterReader) {
  if (!name) return cluster.list(resource, { namespace, labelSelector: selectorText(selector) });
  const found = await cluster.get(resource, { name, namespace });
  return found ? [found] : [];
}

function selectorText(selector: LabelSelector | undefined): string {
  const terms = requirementsOf(selector).map(({ key, operator, values = [] }) => {
    if (values.length > 0) return `${key} ${operator.toLowerCase()} (${values.join(',')})`;
    return operator === 'Exists' ? key : `!${key}`;
  });
  return terms.join(',');
}
