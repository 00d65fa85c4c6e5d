import type { UnknownObject } from '../../../kubernetes/resource.ts';

/**
 * An object as it can be created: without what the API server keeps for a stored one, as a copy of
 * a source has it. An owner in another namespace would get the copy collected as garbage.
 */
export function creatable(
  object: UnknownObject,
  { name = object.metadata.name, namespace = object.metadata.namespace } = {},
): UnknownObject {
  const { status: _, metadata, ...content } = object;
  const {
    uid,
    resourceVersion: _version,
    generation: _generation,
    creationTimestamp: _created,
    deletionTimestamp: _deleted,
    deletionGracePeriodSeconds: _grace,
    managedFields: _managed,
    selfLink: _link,
    ownerReferences,
    ...kept
  } = metadata;
  const hasMoved = metadata.namespace !== undefined && metadata.namespace !== namespace;
  const owners = ownerReferences && !(uid && hasMoved) && { ownerReferences };
  return { ...content, metadata: { ...kept, ...owners, name, namespace } } as UnknownObject;
}
