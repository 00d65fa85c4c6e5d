import { jsonEqual } from '../../../shared/index.ts';
import { HIERARCHY_FINALIZER, METADATA_FIELDS } from '../api/keys.ts';
import { HIERARCHY_NAME, type Hierarchy, HierarchyConfiguration, typeOf } from '../api/kinds.ts';
import { describeHalt, type Forest } from '../forest/forest.ts';
import { metadataSpecOf } from '../forest/metadata.ts';
import { isTerminating, type Node, ownerOf } from '../forest/node.ts';
import { faultOfEntry } from '../forest/scope.ts';
import type { Extent } from './extent.ts';
import { conditionsFor, type Problem, withFinalizer } from './marks.ts';
import type { Pass } from './pass.ts';

interface Surroundings {
  readonly extent: Extent;
  /** The namespaces that hold an anchor. */
  readonly anchored: ReadonlySet<string | undefined>;
  readonly deletingCrd: boolean;
}

/** Writes a namespace's HierarchyConfiguration, and creates one if there is something to record. */
export async function reconcileHierarchy(pass: Pass, surroundings: Surroundings, node: Node) {
  const stored = node.hierarchy ?? {
    ...typeOf(HierarchyConfiguration),
    metadata: { namespace: node.name, name: HIERARCHY_NAME },
  };
  const wanted = pass.scope.manages(node.name)
    ? managedHierarchy(surroundings, node, stored)
    : {
        ...withFinalizer(stored, HIERARCHY_FINALIZER, false),
        status: { ...stored.status, children: undefined },
      };
  if (jsonEqual({ spec: {}, status: {}, ...stored }, { spec: {}, ...wanted })) return;
  if (node.hierarchy) {
    const saved = await pass.update(HierarchyConfiguration, wanted);
    // With its last finalizer a deleted hierarchy goes, and its namespace may then be a root.
    const gone = saved && isTerminating(wanted) && !wanted.metadata.finalizers?.length;
    if (gone && !surroundings.deletingCrd) {
      surroundings.extent.focus?.places.add(node.name);
      surroundings.extent.focus?.leaving.add(node.name);
      pass.needsAnotherRound = true;
    }
  } else if (!isTerminating(node.namespace) && !surroundings.deletingCrd) {
    await pass.create(HierarchyConfiguration, wanted);
  }
}

function managedHierarchy(surroundings: Surroundings, node: Node, stored: Hierarchy): Hierarchy {
  const { extent, anchored, deletingCrd } = surroundings;
  const owner = ownerOf(node.namespace);
  const children = extent.childrenOf(node);
  // While a namespace is deleted, the finalizer keeps `allowCascadingDeletion` readable.
  const deletedAlone = isTerminating(stored) && !isTerminating(node.namespace);
  const hold = anchored.has(node.name) && !deletedAlone && !deletingCrd;
  const problems = [...haltsOf(surroundings, node.name), ...mistakesOf(extent.forest, node)];
  return {
    ...withFinalizer(stored, HIERARCHY_FINALIZER, hold),
    spec: { ...stored.spec, ...(owner && { parent: owner, ...metadataSpecOf(node) }) },
    status: {
      children: children.length > 0 ? children : undefined,
      conditions: conditionsFor(problems, stored.status?.conditions),
    },
  };
}

function haltsOf({ extent: { forest }, deletingCrd }: Surroundings, name: string): Problem[] {
  const type = 'ActivitiesHalted';
  const halt = forest.haltOf(name);
  if (halt) return [{ type, reason: halt, message: describeHalt(forest, name) }];
  if (deletingCrd) return [{ type, reason: 'DeletingCRD', message: 'the CRD is being deleted' }];
  const halted = forest.haltedAt(name);
  if (!halted) return [];
  const message = `the ancestor ${halted} is halted: ${describeHalt(forest, halted)}`;
  return [{ type, reason: 'AncestorHaltActivities', message }];
}

function mistakesOf({ scope }: Forest, node: Node): Problem[] {
  const type = 'BadConfiguration';
  const owner = ownerOf(node.namespace);
  const unanchored = {
    type,
    reason: 'SubnamespaceAnchorMissing',
    message: `${JSON.stringify(owner)} holds no anchor for this subnamespace`,
  };
  const illegal = METADATA_FIELDS.flatMap((field) =>
    (metadataSpecOf(node)[field] ?? [])
      .flatMap((entry) => faultOfEntry(scope, field, entry) ?? [])
      .map((fault) => ({
        type,
        reason: field === 'labels' ? 'IllegalManagedLabel' : 'IllegalManagedAnnotation',
        message: `${fault.field}: ${fault.message}`,
      })),
  );
  return [...(owner && !node.anchor ? [unanchored] : []), ...illegal];
}
