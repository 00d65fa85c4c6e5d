import { isSameKind, type KubernetesObject, kindOf } from '../kubernetes/resource.ts';
import { Pod, workloads } from '../kubernetes/resources.ts';

/** What Istio's injector, among others, looks for and replaces in a new Pod. */
export const PLACEHOLDER_IMAGE = 'auto';

/**
 * Whether an image in this object's template is only there to be replaced: `auto`, a blank, or in a
 * custom kind none at all. A Pod has no placeholders, since a validator sees what it will pull.
 */
export function isPlaceholderImage(reference: unknown, object: KubernetesObject): boolean {
  if (isSameKind(kindOf(object), Pod)) return false;
  if (reference) return reference === PLACEHOLDER_IMAGE || String(reference).trim() === '';
  return !workloads.some((each) => isSameKind(kindOf(object), each));
}
