import type { KubernetesObject } from '../kubernetes/resource.ts';

/** On a CRD. Its value says what to do about the objects of that kind. */
export const UNHEEDED_ANNOTATION = 'gatehouse.dev/unheeded';

/**
 * Marks a CRD among a function's `prerequisites` as one whose objects have no effect with these
 * params. `doctor` reports those that are stored, with the remedy.
 */
export function unheeded<T extends KubernetesObject>(crd: T, remedy: string): T {
  const annotations = { ...crd.metadata.annotations, [UNHEEDED_ANNOTATION]: remedy };
  return { ...crd, metadata: { ...crd.metadata, annotations } };
}
