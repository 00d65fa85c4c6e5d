import { defineValidator } from '../../../shared/index.ts';
import { crds } from '../api/crds.ts';
import { concernsHierarchy } from '../api/filters.ts';
import { type Hierarchy, HierarchyConfiguration, hierarchySpec } from '../api/kinds.ts';
import { hncParams } from '../api/params.ts';
import { describeHalt } from '../forest/forest.ts';
import { externalManagerOf, isTerminating, type Node, ownerOf } from '../forest/node.ts';
import { findMissingAuthority } from './authority.ts';
import { judgeMove, moveAccess } from './move.ts';
import { denyBadMetadata, denyMalformed, excluded, type Review, unlessBypassed } from './review.ts';

const FIELD = 'spec.parent';

export const hierarchy = defineValidator({
  description: 'Keeps the hierarchy a forest, and lets only the right admins change it.',
  params: hncParams,
  on: [HierarchyConfiguration],
  operations: ({ quotas }) => ['CREATE', 'UPDATE', ...(quotas ? (['DELETE'] as const) : [])],
  includeExemptNamespaces: true,
  matchConditions: concernsHierarchy,
  prerequisites: crds,
  access: moveAccess,
  ignoresFinalizers: true,
  validate: unlessBypassed<Hierarchy>(async (review) => {
    const { object, namespace: name = '', scope, reader, deny } = review;
    if (review.request.operation === 'DELETE') return judgeDeletion(review);
    if (denyMalformed(review, hierarchySpec)) return;
    const parent = object.spec?.parent || undefined;
    if (!scope.manages(name)) return deny('metadata.namespace', excluded(name));
    if (parent && !scope.manages(parent)) return deny(FIELD, excluded(parent));
    if (denyBadMetadata(review, object.spec)) return;

    await Promise.all([reader.readChain(name), reader.readChain(parent)]);
    const { forest } = reader;
    const node = forest.get(name);
    if (!node) {
      return deny('metadata.namespace', `${name} does not exist yet; try again`, { code: 503 });
    }
    const halted = forest.haltedAt(name);
    if (halted && halted !== name) {
      const message = `the ancestor ${halted} is halted: ${describeHalt(forest, halted)}; repair that first`;
      return deny('', message);
    }
    if (review.params.quotas) await judgeOwners(review);
    await judgeParent(review, node, { from: forest.parentOf(name), to: parent });
  }),
});

/** Without its hierarchy a full namespace is a root, and under none of its ancestors' quotas. */
async function judgeDeletion(review: Review<Hierarchy>): Promise<void> {
  const { namespace: name = '', reader, deny } = review;
  const node = await reader.readNode(name);
  if (!node || isTerminating(node.namespace) || ownerOf(node.namespace)) return;
  await reader.readChain(name);
  const { forest } = reader;
  const missing = await findMissingAuthority(review, forest, { from: forest.parentOf(name) });
  if (missing) deny('', `this would make ${name} a root, and ${missing}`, { code: 401 });
}

/** The garbage collector deletes a hierarchy with its owner, and is not asked by whose authority. */
async function judgeOwners(review: Review<Hierarchy>): Promise<void> {
  const { object, oldObject, namespace: name = '', reader, deny } = review;
  const known = new Set(oldObject?.metadata.ownerReferences?.map(({ uid }) => uid));
  const added = object.metadata.ownerReferences?.find(({ uid }) => !known.has(uid));
  const from = reader.forest.parentOf(name);
  const missing = added && from && (await findMissingAuthority(review, reader.forest, { from }));
  if (!missing) return;
  const message = `has ${JSON.stringify(added.name)}, whose deletion would make ${name} a root, and ${missing}`;
  deny('metadata.ownerReferences', message, { code: 401 });
}

async function judgeParent(
  review: Review<Hierarchy>,
  node: Node,
  { from, to }: { from?: string; to?: string },
): Promise<void> {
  const { object, reader, deny } = review;
  const found = JSON.stringify(to ?? '');
  const manager = externalManagerOf(node.namespace);
  if (manager && to) {
    return deny(FIELD, `is ${found}, but ${node.name} is managed by ${manager}; leave it empty`);
  }
  if (to === from) return;
  if (ownerOf(node.namespace)) {
    const message = `is ${found}, but ${node.name} is a subnamespace and cannot move; set it to ${from}`;
    return deny(FIELD, message, { code: 409 });
  }
  if (to && !(await reader.readNode(to))) {
    return deny(FIELD, `${found} does not exist; create that namespace first`);
  }
  await judgeMove(review, { field: FIELD, moved: { ...node, hierarchy: object }, from, to });
}
