// Admission comes before storage. This finds out which admitted writes have been stored since.
import { type ApiCall, absentIfNotFound, callApi, isPathSegment, pathOf } from '../cluster/api.ts';
import { METADATA_LIST } from '../cluster/paging.ts';
import { type Permission, permits } from '../cluster/permissions.ts';
import { withinLimit } from '../cluster/time-limit.ts';
import type { Transport } from '../cluster/transport.ts';
import type { KubernetesObject } from '../kubernetes/resource.ts';
import type { Notice, Write } from './message.ts';
import { objectKeyOf } from './notices.ts';

const READ_LIMIT_MS = 2000;
/** What a write is given that cannot be read back. */
export const BLIND_WAIT_MS = 3000;

const METADATA = 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1';

export interface Reach {
  readonly transport: Transport;
  /** The job's own. Waking adds nothing to it. */
  readonly access: readonly Permission[];
}

/** The same notices, with `stored` set on those that need no more waiting. */
export function readBack(notices: readonly Notice[], reach: Reach): Promise<Notice[]> {
  async function isStored({ at, write, stored, again }: Notice): Promise<boolean> {
    if (stored || again) return stored === true;
    const call = write && callFor(write, reach.access);
    if (!write || !call) return Date.now() >= at + BLIND_WAIT_MS;
    if (write.operation === 'CREATE' && wasSeenSince(notices, write, at)) return true;
    // Any stored write changes the version, also a deletion that a finalizer holds up.
    return (await versionOf(reach.transport, call)) !== write.replaces;
  }
  // A read that fails shows nothing. If the cluster stays unreadable, the pass will say so.
  return Promise.all(
    notices.map(async (one) => ({ ...one, stored: await isStored(one).catch(() => false) })),
  );
}

/** A later write found the object, which may be gone again by now. */
function wasSeenSince(notices: readonly Notice[], created: Write, since: number): boolean {
  const key = objectKeyOf(created);
  return notices.some(
    ({ at, write }) => at >= since && write?.replaces !== undefined && objectKeyOf(write) === key,
  );
}

/** A read of the object's metadata alone, by whichever verb the job has. */
function callFor(write: Write, access: readonly Permission[]): ApiCall | undefined {
  const { operation, group, version, plural, namespace, name, replaces } = write;
  const isNamed = [group || 'core', version, plural, namespace ?? 'any', name].every(isPathSegment);
  if (!isNamed || (operation !== 'CREATE' && replaces === undefined)) return undefined;
  const resource = { group, version, plural };
  const read = { method: 'GET', purpose: `read back ${plural}` } as const;
  if (permits(access, { verb: 'get', resource, namespace, name }))
    return { ...read, path: pathOf(resource, { namespace, name }), headers: { accept: METADATA } };
  if (!permits(access, { verb: 'list', resource, namespace })) return undefined;
  return {
    ...read,
    path: pathOf(resource, { namespace }),
    query: { fieldSelector: `metadata.name=${name.replace(/[\\,=]/g, '\\$&')}` },
    headers: { accept: METADATA_LIST },
  };
}

/** `undefined` if there is no such object. */
async function versionOf(transport: Transport, call: ApiCall): Promise<string | undefined> {
  const answer = await withinLimit(READ_LIMIT_MS, undefined, (signal) =>
    callApi<KubernetesObject & { items?: KubernetesObject[] | null }>(transport, signal, call),
  ).catch(absentIfNotFound);
  const object = call.query ? answer?.items?.[0] : answer;
  return object?.metadata.resourceVersion;
}
