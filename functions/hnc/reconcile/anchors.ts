import { isDnsLabel, Namespace } from '../../../shared/index.ts';
import { ANCHOR_FINALIZER, SUBNAMESPACE_ANNOTATION } from '../api/keys.ts';
import { type Anchor, type AnchorState, SubnamespaceAnchor } from '../api/kinds.ts';
import { Forest } from '../forest/forest.ts';
import { annotationsOf, labelsOf } from '../forest/metadata.ts';
import { claimedOwnerOf, isTerminating, ownerOf } from '../forest/node.ts';
import { nodesOf, type Snapshot } from '../forest/snapshot.ts';
import type { Extent } from './extent.ts';
import { withFinalizer } from './marks.ts';
import type { Pass } from './pass.ts';
import { deleteInTurn, doomedBy } from './removal.ts';

/** Creates and deletes subnamespaces, and returns the snapshot as that leaves it. */
export async function reconcileAnchors(
  pass: Pass,
  snapshot: Snapshot,
  { extent, uninstalling }: { extent: Extent; uninstalling: boolean },
): Promise<Snapshot> {
  const before = extent.forest;
  const namespaces = new Map(snapshot.namespaces.map((one) => [one.metadata.name, one]));
  const live: Anchor[] = [];
  const held = snapshot.anchors.filter((anchor) => !extent.coversAnchor(anchor));

  async function release(anchor: Anchor) {
    // Deleting a CRD deletes every anchor, and nobody means the namespaces to go too.
    const spared = uninstalling || ['Forbidden', 'Conflict'].includes(stateOf(before, anchor));
    const doomed = spared ? [] : doomedBy(before, anchor);
    const deleted = await deleteInTurn(pass, doomed);
    for (const namespace of deleted) namespaces.set(namespace.metadata.name, namespace);
    if (deleted.length < doomed.length || !(await save(pass, anchor, false))) held.push(anchor);
  }

  async function fulfil(anchor: Anchor) {
    // The finalizer comes first: without it, a deletion of the anchor would go unnoticed.
    const state = stateOf(before, anchor);
    const saved = await save(pass, anchor, state !== 'Forbidden', state);
    (saved ? live : held).push(saved ?? anchor);
    const child = saved && state === 'Missing' && (await createChild(pass, before, saved));
    if (child) namespaces.set(child.metadata.name, child);
  }

  const covered = snapshot.anchors.filter((anchor) => extent.coversAnchor(anchor));
  await pass.each(covered, (anchor) =>
    uninstalling || isTerminating(anchor) ? release(anchor) : fulfil(anchor),
  );
  const result = { ...snapshot, namespaces: [...namespaces.values()], anchors: [...live, ...held] };
  const after = new Forest(pass.scope, nodesOf(result));
  await pass.each(live, async (anchor) => {
    const state = stateOf(after, anchor);
    await save(pass, anchor, state !== 'Forbidden', state);
  });
  return result;
}

function stateOf(forest: Forest, { metadata: { name = '', namespace = '' } }: Anchor): AnchorState {
  const { manages } = forest.scope;
  if (!isDnsLabel(name) || !manages(name) || !manages(namespace)) return 'Forbidden';
  const child = forest.get(name)?.namespace;
  if (!child || (isTerminating(child) && claimedOwnerOf(child) === namespace)) return 'Missing';
  return ownerOf(child) === namespace ? 'Ok' : 'Conflict';
}

async function save(pass: Pass, anchor: Anchor, hold: boolean, status = anchor.status?.status) {
  const next = withFinalizer(anchor, ANCHOR_FINALIZER, hold);
  if (next === anchor && status === anchor.status?.status) return anchor;
  return pass.update(SubnamespaceAnchor, { ...next, status: { status } });
}

async function createChild(pass: Pass, forest: Forest, anchor: Anchor) {
  const { name = '', namespace: parent = '' } = anchor.metadata;
  const home = forest.get(parent);
  if (forest.get(name) || !home || isTerminating(home.namespace)) return undefined;
  const metadata = { name, annotations: { [SUBNAMESPACE_ANNOTATION]: parent } };
  const namespace = { apiVersion: 'v1', kind: 'Namespace', metadata } as const;
  // Born with its labels, since network and pod security policies may select on them.
  const ancestry = forest.chainOf(parent).flatMap((member) => forest.get(member) ?? []);
  const grown = new Forest(forest.scope, [...ancestry, { name, namespace, anchor }]);
  const born = { name, labels: labelsOf(grown, name), annotations: annotationsOf(grown, name) };
  const tell = (why: string) => pass.notices.add(anchor, 'CannotCreateSubnamespace', why);
  return pass.create(Namespace, { ...namespace, metadata: born }, { tell });
}
