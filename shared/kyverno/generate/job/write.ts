import { isClusterError } from '../../../cluster/api.ts';
import type { ClusterWriter } from '../../../cluster/client.ts';
import { stringifyJson } from '../../../json/codec.ts';
import { jsonEqual, ownValue } from '../../../json/values.ts';
import type { Resource, UnknownObject } from '../../../kubernetes/resource.ts';
import { digestOf, KEYS_ANNOTATION, unmarked } from './marks.ts';

export interface Wanted {
  readonly resource: Resource;
  readonly object: UnknownObject;
}

/**
 * The API server adds defaults, so only a write shows whether an object is as it should be. These
 * are the stored versions that one has shown to be, which holds for as long as the version does.
 */
const confirmed = new Set<string>();
const MOST_CONFIRMED = 50_000;

/** Whether it was created. One that is there already is left as it is. */
export async function create(cluster: ClusterWriter, { resource, object }: Wanted) {
  try {
    confirm(await cluster.create(resource, object), object);
    return true;
  } catch (error) {
    if (isClusterError(error, 409)) return false;
    throw error;
  }
}

/** Whether it had to be changed. */
export async function restore(
  cluster: ClusterWriter,
  { resource, object }: Wanted,
  stored: UnknownObject,
  serverSideApply = false,
): Promise<boolean> {
  const { resourceVersion } = stored.metadata;
  const replacement = replacementOf(stored, object);
  if (jsonEqual(replacement, stored) || confirmed.has(fingerprintOf(stored, object))) return false;
  const applied = { ...object, metadata: { ...object.metadata, resourceVersion } };
  const written = await (serverSideApply
    ? cluster.apply(resource, applied, 'gatehouse-generate')
    : cluster.update(resource, replacement));
  confirm(written, object);
  return written.metadata.resourceVersion !== resourceVersion;
}

/** Others' labels and annotations stay: a controller would put its own back, and that wakes the job. */
function replacementOf(stored: UnknownObject, wanted: UnknownObject): UnknownObject {
  const given = new Set(ownValue(stored.metadata.annotations, KEYS_ANNOTATION)?.split(','));
  const merged = (field: 'labels' | 'annotations') => ({
    ...Object.fromEntries(
      Object.entries(unmarked(stored.metadata[field])).filter(([key]) => !given.has(key)),
    ),
    ...wanted.metadata[field],
  });
  const metadata = {
    ...stored.metadata,
    ...wanted.metadata,
    labels: merged('labels'),
    annotations: merged('annotations'),
  };
  return { ...wanted, metadata, status: stored.status };
}

function confirm(stored: Pick<UnknownObject, 'metadata'>, wanted: UnknownObject): void {
  if (confirmed.size >= MOST_CONFIRMED) confirmed.clear();
  confirmed.add(fingerprintOf(stored, wanted));
}

function fingerprintOf({ metadata }: Pick<UnknownObject, 'metadata'>, wanted: UnknownObject) {
  return digestOf(stringifyJson([metadata.uid, metadata.resourceVersion, wanted]));
}
