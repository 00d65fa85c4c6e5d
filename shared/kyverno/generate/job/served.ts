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

  async function inAnyGroup(version: string): Promise<Resource[]> {
    groups ??= cluster.groups();
    // An aggregated API that is down must not hide the others.
    const lists = (await groups).map((group) => discover(group, version).catch(() => []));
    return (await Promise.all(lists)).flat();
  }

  return async ({ group, version, kind }) => {
    const all = await (group === '*' ? inAnyGroup(version) : discover(group, version));
    return all.filter((served) => served.kind === kind);
  };
}
