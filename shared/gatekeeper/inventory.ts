// `data.inventory`, read from the cluster: only the parts that a template's references can reach.
import { absentIfNotFound } from '../cluster/api.ts';
import type { ClusterReader } from '../cluster/client.ts';
import { isDnsLabel } from '../kubernetes/names.ts';
import type { KubernetesObject, Resource } from '../kubernetes/resource.ts';
import { isNamespace, matchesAnyGlob } from './match.ts';

/** Objects of one kind. A `*` is settled by discovery. */
export interface Read extends Pick<Resource, 'group' | 'kind' | 'plural' | 'scope'> {
  /** The first that is served is read. */
  readonly versions: readonly string[];
  readonly namespace?: string;
  /** In the namespace of the object under review. */
  readonly ownNamespace?: boolean;
  readonly name?: string;
}

export interface InventoryPlan {
  readonly reads: readonly Read[];
  /** The globs of the namespaces that Gatekeeper's Config keeps out of it. */
  readonly excluded: readonly string[];
}

type Tree = { [key: string]: Tree };

/** Rego's `data`, for the review of an object in `namespace`. */
export async function readInventory(
  plan: InventoryPlan,
  namespace: string | undefined,
  cluster: ClusterReader,
): Promise<object> {
  const reads = plan.reads.flatMap((read) => {
    if (!read.ownNamespace) return [read];
    return namespace && isDnsLabel(namespace) ? [{ ...read, namespace }] : [];
  });
  const assemble = async (wanted: readonly Read[], reader: ClusterReader) => {
    const found = await Promise.all(wanted.map((read) => objectsOf(read, reader)));
    return { inventory: treeOf(found.flat(), plan.excluded) };
  };
  // Within one namespace there is little to read, and an audit remembers equal reads for a while.
  if (!cluster.once || plan.reads.some((read) => read.ownNamespace))
    return assemble(reads, cluster);
  const reader = READERS.get(plan) ?? ((run: ClusterReader) => assemble(plan.reads, run));
  READERS.set(plan, reader);
  return cluster.once(reader);
}

/** `once` knows a read by its function. */
const READERS = new WeakMap<InventoryPlan, (cluster: ClusterReader) => Promise<object>>();

async function objectsOf(read: Read, cluster: ClusterReader): Promise<KubernetesObject[]> {
  for (const version of read.versions) {
    const resources = await resourcesOf(read, version, cluster);
    const lists = await Promise.all(resources.map((one) => listServed(one, read, cluster)));
    if (lists.some(Boolean)) return lists.flatMap((list) => list ?? []);
  }
  return [];
}

async function resourcesOf(read: Read, version: string, cluster: ClusterReader) {
  const { group, kind, plural, scope } = read;
  if (![kind, plural, scope, version].includes('*'))
    return [{ group, version, kind, plural, scope }];
  const served = await cluster.discover(group, version === '*' ? undefined : version);
  const fits = (found: Resource) =>
    (['kind', 'plural', 'scope'] as const).every((key) => ['*', found[key]].includes(read[key]));
  return served.filter((found) => found.verbs.includes('list') && fits(found));
}

/** `undefined` if the resource is not served. */
async function listServed(resource: Resource, { namespace, name }: Read, cluster: ClusterReader) {
  if (name) {
    const found = await cluster.get(resource, { namespace, name });
    return found && [found];
  }
  return cluster.list(resource, { namespace, withoutManagedFields: true }).catch(absentIfNotFound);
}

function treeOf(objects: readonly KubernetesObject[], excluded: readonly string[]): Tree {
  const root: Tree = Object.create(null);
  for (const object of objects) {
    const { apiVersion, kind, metadata } = object;
    const { namespace, name = '' } = metadata;
    const home = isNamespace(object) ? name : namespace;
    if (home && matchesAnyGlob(excluded, home)) continue;
    let node = root;
    for (const key of [...(namespace ? ['namespace', namespace] : ['cluster']), apiVersion, kind]) {
      node[key] ??= Object.create(null) as Tree;
      node = node[key];
    }
    Object.assign(node, { [name]: object });
  }
  return root;
}
