import type { APIGroup, APIResourceList } from 'kubernetes-types/meta/v1.js';
import { defineResource, type Resource, type UnknownObject } from '../kubernetes/resource.ts';
import { type ApiCall, absentIfNotFound, isPathSegment, pathOf } from './api.ts';

/** A kind that the API server serves, with the verbs that it supports. */
export type DiscoveredResource = Resource<UnknownObject> & { readonly verbs: readonly string[] };

type Call = <T>(call: ApiCall) => Promise<T>;

/** A group's resources, without subresources. Each comes in the most preferred version it has. */
export async function discover(
  call: Call,
  group: string,
  version?: string,
): Promise<DiscoveredResource[]> {
  if (![group || 'core', version ?? 'any'].every(isPathSegment)) return [];
  const get = <T>(path: string) =>
    call<T>({ method: 'GET', path, purpose: `discover ${group || 'v1'}` }).catch(absentIfNotFound);

  async function versionsOf(): Promise<string[]> {
    if (version || !group) return [version ?? 'v1'];
    const found = await get<APIGroup>(`/apis/${encodeURIComponent(group)}`);
    const versions = [found?.preferredVersion ?? [], found?.versions ?? []].flat();
    return [...new Set(versions.map((entry) => entry.version))];
  }

  const lists = await Promise.all(
    (await versionsOf()).map(async (served) => {
      const list = await get<APIResourceList>(pathOf({ group, version: served }));
      return (list?.resources ?? [])
        .filter(({ name }) => !name.includes('/'))
        .map(({ kind, name, namespaced, verbs }) => ({
          ...defineResource({
            group,
            version: served,
            kind,
            plural: name,
            scope: namespaced ? 'Namespaced' : 'Cluster',
          }),
          verbs,
        }));
    }),
  );
  return lists
    .flat()
    .filter((found, at, all) => all.findIndex(({ plural }) => plural === found.plural) === at);
}
