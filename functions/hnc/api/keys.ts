import type { KubernetesObject } from '../../../shared/index.ts';

export const GROUP = 'hnc.x-k8s.io';

export const INCLUDED_LABEL = `${GROUP}/included-namespace`;
export const INHERITED_LABEL = `${GROUP}/inherited-from`;
export const MANAGED_BY_ANNOTATION = `${GROUP}/managed-by`;
export const SUBNAMESPACE_ANNOTATION = `${GROUP}/subnamespace-of`;
export const ANCHOR_FINALIZER = GROUP;
export const HIERARCHY_FINALIZER = `${GROUP}/hasSubnamespace`;

/** Of the ResourceQuota that counts a namespace's use for the hierarchical ones. */
export const COUNTER_NAME = `hrq.${GROUP}`;

/** On whatever `gatehouse install` owns. */
export const DEPLOYMENT_LABEL = 'gatehouse.dev/deployment';

const DEPTH_SUFFIX = `.tree.${GROUP}/depth`;

export function depthLabel(namespace: string): string {
  return namespace + DEPTH_SUFFIX;
}

export function isDepthLabel(key: string): boolean {
  return key.includes(DEPTH_SUFFIX);
}

/** The namespaces that an object's tree labels name, each with its distance. */
export function depthsIn(object: KubernetesObject | undefined): [name: string, depth: string][] {
  return Object.entries(object?.metadata.labels ?? {})
    .filter(([key]) => key.endsWith(DEPTH_SUFFIX))
    .map(([key, depth]) => [key.slice(0, -DEPTH_SUFFIX.length), depth]);
}

/** Every namespace is given its own ConfigMap of these names. */
export const PER_NAMESPACE_MAPS = ['kube-root-ca.crt', 'istio-ca-root-cert'];

export const METADATA_FIELDS = ['labels', 'annotations'] as const;
export type MetadataField = (typeof METADATA_FIELDS)[number];

/** Whether a label or annotation key has HNC's group, or a subdomain of it, as its prefix. */
export function isHncKey(key: string): boolean {
  return key.startsWith(`${GROUP}/`) || key.includes(`.${GROUP}/`);
}

export function matchesWhole(pattern: string, text: string): boolean {
  return new RegExp(`^(?:${pattern})$`).test(text);
}
