import {
  ClusterRole,
  CustomResourceDefinition,
  defineJob,
  Namespace,
  type Permission,
  type Resource,
  Role,
} from '../../../shared/index.ts';
import { crds } from '../api/crds.ts';
import {
  CONFIG_NAME,
  fullName,
  HierarchyConfiguration,
  HNCConfiguration,
  SubnamespaceAnchor,
} from '../api/kinds.ts';
import { hncParams, type Params } from '../api/params.ts';
import { kindsOf } from '../api/propagated-kinds.ts';
import { Forest } from '../forest/forest.ts';
import { isTerminating } from '../forest/node.ts';
import { nodesOf, readSnapshot } from '../forest/snapshot.ts';
import { reconcileAnchors } from './anchors.ts';
import { reconcileHierarchy } from './hierarchies.ts';
import { reconcileNamespace } from './namespaces.ts';
import { Pass } from './pass.ts';
import { propagate } from './propagate.ts';

function accessFor(params: Params): Permission[] {
  const names = [HierarchyConfiguration, SubnamespaceAnchor].map(fullName);
  return [
    { resource: CustomResourceDefinition, verbs: ['get'], names },
    { resource: Namespace, verbs: ['list', 'create', 'patch', 'delete'] },
    { resource: HierarchyConfiguration, verbs: ['list', 'create', 'update'] },
    { resource: SubnamespaceAnchor, verbs: ['list', 'update'] },
    { resource: HNCConfiguration, verbs: ['get', 'update'], names: [CONFIG_NAME] },
    ...kindsOf(params).map(
      (resource): Permission => ({ resource, verbs: ['list', 'create', 'update', 'delete'] }),
    ),
    // Copies grant what the job does not hold itself.
    { resource: Role, verbs: ['bind', 'escalate'] },
    { resource: ClusterRole, verbs: ['bind'] },
  ];
}

export const reconcile = defineJob({
  description: 'Creates subnamespaces, labels the hierarchy and copies objects down it.',
  params: hncParams,
  everyMinutes: 1,
  prerequisites: crds,
  access: accessFor,
  async run(context) {
    const pass = new Pass(context);
    const read = await readSnapshot(pass.cluster);
    // After the lists: a deletion of a CRD that has touched them is then sure to show.
    const [deletingCrd, deletingAnchorCrd] = await Promise.all([
      isBeingDeleted(pass, HierarchyConfiguration),
      isBeingDeleted(pass, SubnamespaceAnchor),
    ]);
    const uninstalling = deletingCrd || deletingAnchorCrd;
    const snapshot = await reconcileAnchors(pass, read, { uninstalling });
    const forest = new Forest(pass.scope, nodesOf(snapshot));
    const anchored = new Set(snapshot.anchors.map(({ metadata }) => metadata.namespace));
    await pass.each(forest.nodes, async (node) => {
      // Half-deleted hierarchies look like roots, whose labels and copies would be stripped.
      if (!deletingCrd) await reconcileNamespace(pass, forest, node);
      await reconcileHierarchy(pass, { forest, anchored, deletingCrd }, node);
    });
    if (!deletingCrd) await propagate(pass, forest);
    pass.finish();
  },
});

async function isBeingDeleted({ cluster }: Pass, resource: Resource): Promise<boolean> {
  const crd = await cluster.get(CustomResourceDefinition, { name: fullName(resource) });
  return !crd || isTerminating(crd);
}
