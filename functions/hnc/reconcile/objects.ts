import {
  ConfigMap,
  isClusterError,
  RoleBinding,
  Secret,
  type UnknownObject,
} from '../../../shared/index.ts';
import { isSameResource, type Kind, type Rule } from '../api/propagated-kinds.ts';
import type { Forest } from '../forest/forest.ts';
import { labelsOf } from '../forest/metadata.ts';
import { isTerminating } from '../forest/node.ts';
import { copyOf, isUpToDate } from '../propagation/copy.ts';
import { isCopy, isUncopyable, type Reach, reachOf } from '../propagation/eligibility.ts';
import type { Pass } from './pass.ts';

/** What has to be written for one kind. */
export interface Plan {
  readonly rule: Rule;
  readonly stale: UnknownObject[];
  readonly due: { copy: UnknownObject; stored?: UnknownObject }[];
  numSourceObjects: number;
  numPropagatedObjects: number;
}

/** These have fields that cannot change, and nothing is lost by making one anew. */
const REPLACEABLE = [RoleBinding, Secret, ConfigMap];

/** Works from one complete list of the kind, and rejects if there is none. */
export async function planCopies(pass: Pass, forest: Forest, rule: Rule): Promise<Plan> {
  const objectsIn = await readKind(pass, forest, rule.kind);
  const plan: Plan = { rule, stale: [], due: [], numSourceObjects: 0, numPropagatedObjects: 0 };
  const offers = new Map<string, { source: UnknownObject; reach?: Reach }[]>();

  // Parents first, since a source that this pass overwrites has nothing left to offer.
  for (const { name, namespace } of forest.topDown) {
    if (!forest.scope.manages(name) || forest.haltedAt(name)) continue;
    const present: ByName = objectsIn.get(name) ?? new Map();
    const labels = labelsOf(forest, name);
    // The highest ancestor comes last, and so wins.
    const copies = new Map(
      forest
        .ancestorsOf(name)
        .reverse()
        .flatMap((ancestor) => offers.get(ancestor) ?? [])
        .filter(({ reach }) => reach?.(labels))
        .map(({ source }) => [source.metadata.name, copyOf(source, name)]),
    );
    const sources = [...present.values()].filter(
      (one) => !isCopy(one) && !isUncopyable(rule.kind, one) && !copies.has(one.metadata.name),
    );
    offers.set(
      name,
      sources.map((source) => ({ source, reach: reachOf(pass.params, rule, source) })),
    );
    plan.numSourceObjects += sources.length;
    if (!isTerminating(namespace)) compare(plan, copies, present);
  }
  return plan;
}

type ByName = Map<string | undefined, UnknownObject>;

function compare(plan: Plan, copies: ByName, present: ByName): void {
  plan.numPropagatedObjects += copies.size;
  for (const [name, stored] of present) {
    if (isCopy(stored) && !copies.has(name) && !isTerminating(stored)) plan.stale.push(stored);
  }
  for (const [name, copy] of copies) {
    const stored = present.get(name);
    if (!stored || !isUpToDate(stored, copy)) plan.due.push({ copy, stored });
  }
}

/** Of a namespace that stands alone, only leftover copies are kept in memory. */
async function readKind({ cluster }: Pass, forest: Forest, kind: Kind) {
  const related = new Set(
    forest.nodes.flatMap(({ name }) => {
      const parent = forest.parentOf(name);
      return parent ? [name, parent] : [];
    }),
  );
  const objectsIn = new Map<string, ByName>();
  for await (const page of cluster.pages(kind, { pageSize: 250 })) {
    for (const object of page) {
      const { namespace = '', name } = object.metadata;
      if (!isCopy(object) && !related.has(namespace)) continue;
      objectsIn.set(namespace, (objectsIn.get(namespace) ?? new Map()).set(name, object));
    }
  }
  return objectsIn;
}

/** Removals go first: if time runs out, access that should have ended has ended. */
export async function writeCopies(pass: Pass, plans: readonly Plan[]): Promise<void> {
  for (const { rule, stale } of plans) {
    await pass.each(stale, (object) => pass.delete(rule.kind, object));
  }
  for (const { rule, due } of plans) {
    await pass.each(due, ({ copy, stored }) =>
      stored
        ? pass.write('update', stored, () => overwrite(pass, rule.kind, stored, copy))
        : pass.create(rule.kind, copy),
    );
  }
}

async function overwrite(
  { cluster }: Pass,
  kind: Kind,
  stored: UnknownObject,
  copy: UnknownObject,
) {
  const { resourceVersion, uid, finalizers } = stored.metadata;
  const metadata = { ...copy.metadata, resourceVersion, uid, finalizers };
  try {
    await cluster.update(kind, { ...copy, metadata });
  } catch (error) {
    const immutable =
      isClusterError(error, 422) && /is immutable|cannot change roleRef/.test(String(error.cause));
    if (!immutable || !REPLACEABLE.some((one) => isSameResource(one, kind))) throw error;
    await cluster.delete(kind, stored.metadata);
    await cluster.create(kind, copy);
  }
}
