import { Secret, type UnknownObject } from '../../../shared/index.ts';
import { isSameResource, propagates, type Rule } from '../api/propagated-kinds.ts';
import { labelsOf } from '../forest/metadata.ts';
import { isTerminating } from '../forest/node.ts';
import {
  ACCOUNT_TOKEN,
  HELM_RELEASE,
  isCopy,
  isUncopyable,
  reachOf,
} from '../propagation/eligibility.ts';
import { selectorForName } from '../propagation/overwrites.ts';
import { selectorsOf } from '../propagation/selectors.ts';
import type { Selection } from './extent.ts';
import { visitAll } from './lists.ts';
import type { Pass } from './pass.ts';

/** As much of a stored object as it takes to replace or delete that version of it. */
export interface Stub extends UnknownObject {
  readonly hasFinalizers: boolean;
}

/** Where a copy belongs, and what has its name there. */
export interface Destination {
  readonly namespace: string;
  readonly stored?: Stub;
}

type ByName<T> = Map<string, T>;

/** Which copies of one kind should exist. It is made from metadata, and holds no object. */
export interface Plan {
  readonly rule: Rule;
  readonly selection: Selection;
  readonly stale: Stub[];
  /** By the source's namespace, and then its name. */
  readonly destinations: Map<string, ByName<Destination[]>>;
  numSourceObjects: number;
  numPropagatedObjects: number;
}

interface Listed {
  readonly stub: Stub;
  readonly isCopy: boolean;
  /** For a source: the descendants that it is meant for. */
  readonly reaches?: readonly string[];
}

/** Works from a complete list of the kind, and rejects if there is none. */
export async function planCopies(pass: Pass, selection: Selection, rule: Rule): Promise<Plan> {
  const { forest, namespaces } = selection;
  const listedIn = await readKind(pass, selection, rule);
  const plan: Plan = {
    rule,
    selection,
    stale: [],
    destinations: new Map(),
    numSourceObjects: 0,
    numPropagatedObjects: 0,
  };
  /** For each namespace: a copy's name, and the namespace that it comes from. */
  const originsIn = new Map<string, ByName<string>>();

  // Parents first: the highest source wins, and one that is overwritten has nothing left to offer.
  for (const { name: home, namespace } of forest.topDown) {
    if (!forest.scope.manages(home) || forest.haltedAt(home)) continue;
    const present = inside(listedIn, home);
    const origins = inside(originsIn, home);
    const sources = [...present].filter(([name, { reaches }]) => reaches && !origins.has(name));
    plan.numSourceObjects += sources.length;
    offer(sources, home, originsIn);
    const selected = namespaces?.has(home) ?? true;
    if (selected && !isTerminating(namespace)) compare(plan, home, origins, present);
  }
  return plan;
}

function offer(sources: [string, Listed][], home: string, originsIn: Map<string, ByName<string>>) {
  for (const [name, { reaches = [] }] of sources) {
    for (const descendant of reaches) {
      const origins = inside(originsIn, descendant);
      if (!origins.has(name)) origins.set(name, home);
    }
  }
}

function compare(plan: Plan, namespace: string, origins: ByName<string>, present: ByName<Listed>) {
  plan.numPropagatedObjects += origins.size;
  for (const [name, { stub, isCopy }] of present) {
    if (isCopy && !origins.has(name) && !isTerminating(stub)) plan.stale.push(stub);
  }
  for (const [name, origin] of origins) {
    const bySource = inside(plan.destinations, origin);
    const destination = { namespace, stored: present.get(name)?.stub };
    if (!bySource.get(name)?.push(destination)) bySource.set(name, [destination]);
  }
}

/** Of a namespace that stands alone, only leftover copies are kept in memory. */
async function readKind(pass: Pass, selection: Selection, rule: Rule) {
  const { forest } = selection;
  const labels = new Map(forest.nodes.map(({ name }) => [name, labelsOf(forest, name)]));
  const related = new Map(
    forest.nodes
      .map(({ name }) => [name, forest.descendantsOf(name)] as const)
      .filter(([name, descendants]) => descendants.length > 0 || forest.parentOf(name)),
  );
  const listedIn = new Map<string, ByName<Listed>>();
  await visitMetadata(pass, selection, rule, (object) => {
    const { namespace = '', name = '' } = object.metadata;
    const descendants = related.get(namespace);
    if (!isCopy(object) && !descendants) return;
    if (!isCopy(object) && descendants?.length) explainIfStuck(pass, rule, object);
    const isSource = !isCopy(object) && !isUncopyable(rule.kind, object);
    const reach = isSource ? reachOf(pass.params, rule, object) : undefined;
    inside(listedIn, namespace).set(name, {
      stub: stubOf(object),
      isCopy: isCopy(object),
      reaches: isSource ? descendants?.filter((one) => reach?.(labels.get(one) ?? {})) : undefined,
    });
  });
  return listedIn;
}

/** A Secret's type is not in its metadata, so those of the types that matter are listed apart. */
async function visitMetadata(
  pass: Pass,
  { forest, namespaces: selected, name }: Selection,
  { kind }: Rule,
  visit: (object: UnknownObject) => void,
): Promise<void> {
  const namespaces = selected && new Set(forest.nodes.map((node) => node.name));
  const types = isSameResource(kind, Secret) ? [HELM_RELEASE, ACCOUNT_TOKEN] : [];
  for (const type of [undefined, ...types]) {
    const byType = type ? [`type=${type}`] : types.map((one) => `type!=${one}`);
    const fieldSelector = [...byType, ...(name ? [selectorForName(name)] : [])].join(',');
    const query = { namespaces, fieldSelector, metadataOnly: true };
    await visitAll(pass, kind, query, (object) => visit({ ...object, type }));
  }
}

/** Its owner would otherwise wait for copies that never come. */
function explainIfStuck({ notices, params }: Pass, rule: Rule, source: UnknownObject): void {
  if (!propagates(rule)) return;
  const { key, fault } = selectorsOf(source).find((selector) => selector.fault) ?? {};
  if (fault) notices.add(source, 'CannotParseSelector', `${key} is not valid: ${fault}`);
  if (source.metadata.finalizers?.length && reachOf(params, rule, source)) {
    notices.add(source, 'CannotPropagateObject', 'it has a finalizer, so it is not copied');
  }
}

export function stubOf({ apiVersion, kind, metadata }: UnknownObject): Stub {
  const { namespace, name, uid, resourceVersion, deletionTimestamp, finalizers } = metadata;
  return {
    apiVersion,
    kind,
    metadata: { namespace, name, uid, resourceVersion, deletionTimestamp },
    hasFinalizers: Boolean(finalizers?.length),
  };
}

function inside<T>(byNamespace: Map<string, ByName<T>>, namespace: string): ByName<T> {
  const found = byNamespace.get(namespace) ?? new Map<string, T>();
  byNamespace.set(namespace, found);
  return found;
}
