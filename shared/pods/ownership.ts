import type { KubernetesObject } from '../kubernetes/resource.ts';

interface Subject {
  readonly object: KubernetesObject;
  readonly oldObject: KubernetesObject | undefined;
}

/**
 * Whether this is a workload that a controller writes, such as a Deployment's ReplicaSet. Changing
 * its template sets the controller against it, and refusing it tells nobody. Nothing escapes by
 * claiming an owner, since its Pods are still admitted one by one.
 */
export function isManagedWorkload({ object, oldObject }: Subject): boolean {
  // The stored object counts too, or the garbage collector could not orphan an old ReplicaSet.
  const owned = [object, oldObject].some((each) => each && hasController(each));
  return owned && object.kind !== 'Pod';
}

export function hasController({ metadata }: KubernetesObject): boolean {
  return Boolean(metadata.ownerReferences?.some(({ controller }) => controller));
}

/** The kubelet's report of a static Pod. Changing it would not change what runs. */
export function isMirrorPod({ kind, metadata }: KubernetesObject): boolean {
  return kind === 'Pod' && metadata.annotations?.['kubernetes.io/config.mirror'] !== undefined;
}
