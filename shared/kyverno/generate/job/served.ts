import type { ClusterReader } from '../../../cluster/client.ts';
import type { GroupVersionKind, Resource } from '../../../kubernetes/resource.ts';

export type FindServed = (resource: Resource) => Promise<Resource[]>;

export function covers(
  declared: GroupVersionKind,
  { group, kind }: Omit<GroupVersionKind, 'version'>,
) {
  return declared.kind === kind && (declared.group === '*' || declared.group === group);
}

/** Asks the cluster, once in a pass, what it serves of a kind. A CRD may not be installed there. */
export function servedIn(cluster: ClusterReader): FindServed {
  const discovered = new Map<string, Promise<Resource[]>>();
  let groups: Promise<string[]> | undefined;

  function discover(group: string, version: string): Promise<Resource[]> {
    const key = `${group}/${version}`;
    const found =
      discovered.get(key) ?? cluster.discover(group, version === '*' ? undefined : version);
    discovered.set(key, found);
    return found;
  }

  return async ({ group, version, kind }) => {
    const ofKind = (all: Resource[]) => all.filter((served) => served.kind === kind);
    if (group !== '*') return ofKind(await discover(group, version));
    groups ??= cluster.groups();
    const lists = (await groups).map((one) => discover(one, version));
    // An aggregated API that is down must not hide the others.
    const found = ofKind((await Promise.all(lists.map((list) => list.catch(() => [])))).flat());
    // But it may be the one with this kind, whose objects would then all seem to be gone.
    if (found.length === 0) await Promise.all(lists);
    return found;
  };
}
