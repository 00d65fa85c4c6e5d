import { defineValidator, type KubernetesObject, Namespace } from '../../../shared/index.ts';
import { concernsNamespace } from '../api/filters.ts';
import { isDepthLabel, MANAGED_BY_ANNOTATION, SUBNAMESPACE_ANNOTATION } from '../api/keys.ts';
import { SubnamespaceAnchor } from '../api/kinds.ts';
import { hncParams } from '../api/params.ts';
import { claimedOwnerOf, externalManagerOf, isTerminating, ownerOf } from '../forest/node.ts';
import { denyExternalName } from './external-names.ts';
import { judgeIncludedLabel } from './included-label.ts';
import { judgeMove, moveAccess } from './move.ts';
import { excluded, type Review, unlessBypassed } from './review.ts';

type NamespaceReview = Review<KubernetesObject>;

export const namespaces = defineValidator({
  description:
    "Guards HNC's labels and annotations on namespaces, and subnamespaces from deletion.",
  params: hncParams,
  on: [Namespace],
  operations: ['CREATE', 'UPDATE', 'DELETE'],
  matchConditions: concernsNamespace,
  access: moveAccess,
  ignoresFinalizers: true,
  validate: unlessBypassed<KubernetesObject>(async (review) => {
    const { name, request, scope } = review;
    if (request.operation === 'DELETE') return judgeDeletion(review);
    judgeIncludedLabel(review);
    if (scope.manages(name)) {
      if (request.operation === 'CREATE') await denyExternalName(review, name);
      await judgePlacement(review);
    }
    judgeTreeLabels(review);
  }),
});

function judgeTreeLabels({ object, oldObject, deny }: NamespaceReview): void {
  const [before, after] = [oldObject?.metadata.labels ?? {}, object.metadata.labels ?? {}];
  for (const key of Object.keys({ ...before, ...after }).filter(isDepthLabel)) {
    if (before[key] === after[key]) continue;
    const found = after[key] === undefined ? 'is missing' : `is ${JSON.stringify(after[key])}`;
    const remedy = before[key] === undefined ? 'remove it' : `leave it at "${before[key]}"`;
    deny(`metadata.labels[${key}]`, `${found}, but only HNC sets tree labels; ${remedy}`);
  }
}

/** Two annotations override `spec.parent`, so a change to either can be a move. */
async function judgePlacement(review: NamespaceReview): Promise<void> {
  const { object, oldObject, name, scope, reader, deny } = review;
  const manager = externalManagerOf(object);
  const sameManager = manager === (oldObject && externalManagerOf(oldObject));
  if (sameManager && ownerOf(object) === (oldObject && ownerOf(oldObject))) return;

  const stored = oldObject && (await reader.readNode(name));
  // One that is being deleted will not hold the namespace in its place.
  const isGoing = stored?.hierarchy && isTerminating(stored.hierarchy);
  const moved = { name, namespace: object, hierarchy: isGoing ? undefined : stored?.hierarchy };
  const from = reader.forest.parentOf(name);
  const to = reader.forest.with(moved).parentOf(name);
  if (manager && from) {
    const message = `is ${JSON.stringify(manager)}, but ${name} is a child of ${from}; make it a root first`;
    return deny(`metadata.annotations[${MANAGED_BY_ANNOTATION}]`, message);
  }
  if (to === from) return;
  const field = `metadata.annotations[${sameManager ? SUBNAMESPACE_ANNOTATION : MANAGED_BY_ANNOTATION}]`;
  if (to && !scope.manages(to)) return deny(field, excluded(to));
  await judgeMove(review, { field, moved, from, to });
}

async function judgeDeletion({ object, name, scope, cluster, reader, deny }: NamespaceReview) {
  if (!scope.manages(name) || isTerminating(object)) return;
  const owner = claimedOwnerOf(object);
  const [anchor] = await Promise.all([
    owner ? cluster.get(SubnamespaceAnchor, { namespace: owner, name }) : undefined,
    reader.readBelow(name, 1),
  ]);
  if (anchor && !isTerminating(anchor)) {
    return deny('', `${name} is a subnamespace; delete its anchor in ${owner} instead`);
  }
  const owned = reader.forest.nodes.filter((node) => ownerOf(node.namespace) === name);
  if (owned.length === 0) return;
  await reader.readChain(name);
  if (reader.forest.allowsCascade(name)) return;
  const names = owned.map((node) => node.name).sort();
  const shown = names.slice(0, 10).join(', ') + (names.length > 10 ? ', …' : '');
  deny(
    '',
    `${name} has subnamespaces (${shown}); delete their anchors, or set spec.allowCascadingDeletion on ${name} or an ancestor`,
  );
}
