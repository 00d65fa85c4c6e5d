import type { KubernetesObject } from '../../shared/kubernetes/resource.ts';
import type { Origin } from '../../shared/policy/declaration.ts';

export function originOf({ kind, metadata: { name = '', namespace } }: KubernetesObject): Origin {
  return { kind, name, ...(namespace && { namespace }) };
}

/** What the config may call a document, the most exact last. */
export function namesOf({ kind, namespace, name }: Origin): string[] {
  return [name, `${kind}/${name}`, ...(namespace ? [`${kind}/${namespace}/${name}`] : [])];
}
