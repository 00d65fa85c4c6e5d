import { isDnsLabel } from '../../../shared/index.ts';
import { depthsIn } from '../api/keys.ts';
import { type Anchor, SubnamespaceAnchor } from '../api/kinds.ts';
import { Forest } from '../forest/forest.ts';
import { ForestReader } from '../forest/reader.ts';
import { addressOf, type Snapshot } from '../forest/snapshot.ts';
import { selectorForName } from '../propagation/overwrites.ts';
import { subtreesOf } from './extent.ts';
import type { Focus } from './focus.ts';
import { visitAll } from './lists.ts';
import type { Pass } from './pass.ts';

/** Each costs a list by field, for which the API server may have to look at every object. */
const MANY_STARTS = 10;

/**
 * The part of the hierarchy that a focus needs: the subtree of each place and of each changed
 * object, their parents before and after, and the ancestors of all these.
 */
export async function readRegion(pass: Pass, focus: Focus): Promise<Snapshot> {
  const reader = ForestReader.forWriting(pass.cluster, pass.scope);
  const homes = focus.objects.map(({ namespace }) => namespace);
  const starts = [...new Set([...focus.places, ...homes])].filter(isDnsLabel);
  if (starts.length > MANY_STARTS) await reader.readEverything();
  await pass.each(starts, (name) => Promise.all([reader.readChain(name), reader.readBelow(name)]));
  const { forest: sofar } = reader;
  if ([...focus.leaving].some((name) => !sofar.get(name))) await reader.readEverything();

  const forest = new Forest(pass.scope, reader.forest.nodes);
  const whole = subtreesOf(forest, focus.places);
  for (const name of [...parentsOf(forest, whole), ...(await claimantsOf(pass, focus.places))]) {
    focus.parents.add(name);
  }
  await pass.each([...focus.parents, ...focus.counted], (name) => reader.readChain(name));

  const namespaces = new Set([...whole, ...focus.parents].filter(isDnsLabel));
  const listed: Anchor[] = [];
  await visitAll(pass, SubnamespaceAnchor, { namespaces }, (anchor) => listed.push(anchor));
  // An anchor's state depends on the namespace of its name, which need not be a child.
  const claims = listed.filter(({ metadata }) => whole.has(metadata.namespace ?? ''));
  await pass.each(claims, ({ metadata: { name = '' } }) => reader.readChain(name));

  const { nodes } = reader.forest;
  const above = nodes
    .flatMap(({ anchor }) => anchor ?? [])
    .filter(({ metadata }) => !namespaces.has(metadata.namespace ?? ''));
  return {
    namespaces: nodes.map(({ namespace }) => namespace),
    hierarchies: nodes.flatMap(({ hierarchy }) => hierarchy ?? []),
    anchors: [...new Map([...above, ...listed].map((one) => [addressOf(one), one])).values()],
  };
}

/** The present ones, and those that the last pass recorded. */
function parentsOf(forest: Forest, children: ReadonlySet<string>): string[] {
  const byLabel = (name: string) =>
    depthsIn(forest.get(name)?.namespace).flatMap(([other, depth]) => (depth === '1' ? other : []));
  return [
    ...[...children].flatMap((name) => [...byLabel(name), forest.parentOf(name) ?? []].flat()),
    ...forest.nodes
      .filter(({ hierarchy }) => hierarchy?.status?.children?.some((one) => children.has(one)))
      .map(({ name }) => name),
  ];
}

/** The namespaces that hold an anchor with one of these names. */
async function claimantsOf(pass: Pass, names: ReadonlySet<string>): Promise<string[]> {
  const found: string[] = [];
  const selectors = names.size > MANY_STARTS ? [undefined] : [...names].map(selectorForName);
  await pass.each(selectors, (fieldSelector) =>
    visitAll(pass, SubnamespaceAnchor, { fieldSelector, metadataOnly: true }, ({ metadata }) => {
      if (names.has(metadata.name ?? '')) found.push(metadata.namespace ?? '');
    }),
  );
  return found;
}
