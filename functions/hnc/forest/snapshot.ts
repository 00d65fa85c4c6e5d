import { type ClusterReader, type KubernetesObject, Namespace } from '../../../shared/index.ts';
import {
  type Anchor,
  HIERARCHY_NAME,
  type Hierarchy,
  HierarchyConfiguration,
  SubnamespaceAnchor,
} from '../api/kinds.ts';
import { type Node, ownerOf } from './node.ts';

/** Every object that shapes the hierarchy. */
export interface Snapshot {
  readonly namespaces: readonly KubernetesObject[];
  readonly hierarchies: readonly Hierarchy[];
  readonly anchors: readonly Anchor[];
}

export async function readSnapshot({ list }: Pick<ClusterReader, 'list'>): Promise<Snapshot> {
  const withoutManagedFields = true;
  const [namespaces, hierarchies, anchors] = await Promise.all([
    list(Namespace, { metadataOnly: true, withoutManagedFields }),
    list(HierarchyConfiguration, { withoutManagedFields }),
    list(SubnamespaceAnchor, { withoutManagedFields }),
  ]);
  return { namespaces, hierarchies, anchors };
}

export function nodesOf({ namespaces, hierarchies, anchors }: Snapshot): Node[] {
  const hierarchyAt = byAddress(hierarchies);
  const anchorAt = byAddress(anchors);
  return namespaces.map((namespace) => {
    const { name = '' } = namespace.metadata;
    const owner = ownerOf(namespace);
    const hierarchy = hierarchyAt(name, HIERARCHY_NAME);
    return { name, namespace, hierarchy, anchor: owner ? anchorAt(owner, name) : undefined };
  });
}

/** A lookup by namespace and name. */
export function byAddress<T extends KubernetesObject>(objects: readonly T[]) {
  const index = new Map(objects.map((object) => [addressOf(object), object]));
  return (namespace: string, name: string) => index.get(`${namespace}/${name}`);
}

export function addressOf({ metadata: { namespace, name } }: KubernetesObject): string {
  return namespace ? `${namespace}/${name}` : `${name}`;
}

/** Longer than any namespace and name, but for RBAC's names, which have no limit. */
const LONGEST_SHOWN = 320;

/** For a message. */
export function shortAddressOf(object: KubernetesObject): string {
  const address = addressOf(object);
  return address.length > LONGEST_SHOWN ? `${address.slice(0, LONGEST_SHOWN)}…` : address;
}
