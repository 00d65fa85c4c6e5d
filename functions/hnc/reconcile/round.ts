import { CustomResourceDefinition, type Resource } from '../../../shared/index.ts';
import { fullName, HierarchyConfiguration, SubnamespaceAnchor } from '../api/kinds.ts';
import { Forest } from '../forest/forest.ts';
import { isTerminating } from '../forest/node.ts';
import { nodesOf, readSnapshot, type Snapshot } from '../forest/snapshot.ts';
import { reconcileAnchors } from './anchors.ts';
import { Extent } from './extent.ts';
import type { Focus } from './focus.ts';
import { reconcileHierarchy } from './hierarchies.ts';
import { reconcileNamespace } from './namespaces.ts';
import type { Pass } from './pass.ts';
import { propagate } from './propagate.ts';
import { reconcileQuotas } from './quotas.ts';
import { readRegion } from './region.ts';

/** Reads the cluster, or the part of it that `focus` needs, and writes what is out of date. */
export async function runRound(pass: Pass, focus: Focus | undefined): Promise<void> {
  const read = await (focus ? readRegion(pass, focus) : readSnapshot(pass.cluster));
  // After the lists: a deletion of a CRD that has touched them is then sure to show.
  const [deletingCrd, deletingAnchorCrd] = await Promise.all([
    isBeingDeleted(pass, HierarchyConfiguration),
    isBeingDeleted(pass, SubnamespaceAnchor),
  ]);
  const uninstalling = deletingCrd || deletingAnchorCrd;
  if (uninstalling && focus) return runRound(pass, undefined);

  const extentIn = (snapshot: Snapshot) =>
    new Extent(new Forest(pass.scope, nodesOf(snapshot)), focus);
  const snapshot = await reconcileAnchors(pass, read, { extent: extentIn(read), uninstalling });
  const extent = extentIn(snapshot);
  const { forest } = extent;
  const anchored = new Set(snapshot.anchors.map(({ metadata }) => metadata.namespace));
  await pass.each(forest.nodes, async (node) => {
    // Half-deleted hierarchies look like roots, whose labels and copies would be stripped.
    if (!deletingCrd && extent.covers(node.name)) await reconcileNamespace(pass, forest, node);
    if (!extent.coversHierarchy(node.name)) return;
    await reconcileHierarchy(pass, { extent, anchored, deletingCrd }, node);
  });
  if (deletingCrd) return;
  // A new namespace is under its quotas before a copy lets anyone into it.
  await propagate(pass, extent, async () => {
    if (!pass.params.quotas) return;
    await reconcileQuotas(pass, extent).catch((error: unknown) => pass.fail('list quotas', error));
  });
}

async function isBeingDeleted({ cluster }: Pass, resource: Resource): Promise<boolean> {
  const crd = await cluster.get(CustomResourceDefinition, { name: fullName(resource) });
  return !crd || isTerminating(crd);
}
