import type { KubernetesObject } from '../../shared/kubernetes/resource.ts';

const DEPLOYMENT_LABEL = 'gatehouse.dev/deployment';

/** On a webhook configuration: the entry of `clusters` that it was made for. */
export const CLUSTER_LABEL = 'gatehouse.dev/cluster';

/** On a webhook configuration that calls a named stack: that stack. */
export const STACK_LABEL = 'gatehouse.dev/stack';

/** Marks what `install` may replace and `uninstall` may delete. */
export function ownerLabels(deployment: string): Record<string, string> {
  return { 'app.kubernetes.io/managed-by': 'gatehouse', [DEPLOYMENT_LABEL]: deployment };
}

export function ownerSelector(deployment: string): string {
  return `${DEPLOYMENT_LABEL}=${deployment}`;
}

export function isOwnedBy(deployment: string, labels: Record<string, string> | undefined): boolean {
  return labels?.[DEPLOYMENT_LABEL] === deployment;
}

/** The AWS name of the stack that a webhook configuration calls. The default one is named as it is. */
export function stackCalledBy({ metadata }: KubernetesObject): string | undefined {
  return metadata.labels?.[STACK_LABEL] ?? metadata.name;
}
