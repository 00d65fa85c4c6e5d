import {
  isClusterError,
  isDnsLabel,
  jsonEqual,
  parseQuantity,
  ResourceQuota,
} from '../../../shared/index.ts';
import { depthsIn, isHncKey } from '../api/keys.ts';
import { HierarchicalResourceQuota, type Quota } from '../api/kinds.ts';
import type { Forest } from '../forest/forest.ts';
import { isTerminating } from '../forest/node.ts';
import { type Counter, counterFor, countersOf, holdersOf } from '../quota/counters.ts';
import { type Limit, limitsOf, MOST_LIMITS } from '../quota/limits.ts';
import type { Extent } from './extent.ts';
import { visitAll } from './lists.ts';
import type { Pass } from './pass.ts';
import { reportUse } from './quota-status.ts';

/** By namespace. */
type Quotas = Map<string, Quota[]>;

/** Gives each namespace under a quota its counter, and each quota its status. Rejects if a list fails. */
export async function reconcileQuotas(pass: Pass, extent: Extent): Promise<void> {
  const { forest, focus } = extent;
  const nodes = forest.nodes.filter(({ name }) => extent.covers(name) || focus?.counted.has(name));
  const counters = new Map<string, Counter>();
  const namespaces = focus && new Set(nodes.map(({ name }) => name));
  await visitAll(pass, ResourceQuota, { ...countersOf(), namespaces }, (counter) =>
    counters.set(counter.metadata.namespace ?? '', counter),
  );
  // Those that are above these namespaces, and those that were.
  const holders = focus && [
    ...[...(namespaces ?? []), ...focus.parents].flatMap((name) => forest.chainOf(name)),
    ...nodes.flatMap(({ namespace }) => depthsIn(namespace).map(([name]) => name)),
    ...[...counters.values()].flatMap(holdersOf),
  ];
  const quotas = await readQuotas(pass, holders);
  const live = nodes.filter(({ namespace }) => !isTerminating(namespace));
  await pass.each(live, ({ name }) =>
    writeCounter(pass, name, { forest, quotas, stored: counters.get(name) }),
  );
  await reportUse(pass, quotas);
}

async function readQuotas(pass: Pass, holders: string[] | undefined): Promise<Quotas> {
  const quotas: Quotas = new Map();
  const namespaces = holders && new Set(holders.filter(isDnsLabel));
  await visitAll(pass, HierarchicalResourceQuota, { namespaces }, (quota) => {
    const { namespace = '' } = quota.metadata;
    if (!pass.scope.manages(namespace)) return;
    if (!quotas.get(namespace)?.push(quota)) quotas.set(namespace, [quota]);
  }).catch((error: unknown) => {
    // Its CRD has been deleted, and every quota with it.
    if (!isClusterError(error, 404)) throw error;
  });
  return quotas;
}

async function writeCounter(
  pass: Pass,
  name: string,
  { forest, quotas, stored }: { forest: Forest; quotas: Quotas; stored?: Counter },
): Promise<unknown> {
  // A halted namespace keeps its copies, and with them its tenants, so it keeps its limits too.
  // So does one below a namespace that is being deleted, which looks like a root until it has gone.
  const isCutOff = forest.lineageOf(name).some(({ namespace }) => isTerminating(namespace));
  if (stored && (isCutOff || forest.haltedAt(name))) return;
  const holders = [...forest.ancestorsOf(name), name].filter((one) => quotas.has(one));
  const above = holders.flatMap((holder) => quotas.get(holder) ?? []);
  const limits = tightestOf(pass, above);
  if (limits.size === 0)
    return stored && !isTerminating(stored) && pass.delete(ResourceQuota, stored);

  const wanted = counterFor(name, holders, limits);
  const tell = (why: string) => {
    for (const quota of above) pass.notices.add(quota, 'CannotWriteResourceQuota', why);
  };
  // Scopes cannot be changed, and would leave some objects uncounted.
  const scoped = stored?.spec?.scopes || stored?.spec?.scopeSelector;
  if (scoped && !(await pass.delete(ResourceQuota, stored))) return;
  if (!stored || scoped) return pass.create(ResourceQuota, wanted, { tell });
  if (jsonEqual(termsOf(stored), termsOf(wanted))) return;
  const { uid, resourceVersion } = stored.metadata;
  const metadata = { ...wanted.metadata, uid, resourceVersion };
  return pass.update(ResourceQuota, { ...wanted, metadata }, { tell, grave: true });
}

/** If there are too many, those of the highest quotas stay. */
function tightestOf({ notices }: Pass, quotas: readonly Quota[]): Map<string, Limit> {
  const limits = new Map<string, Limit>();
  for (const quota of quotas) {
    for (const [resource, limit] of limitsOf(quota)) {
      const known = limits.get(resource);
      if (!known && limits.size >= MOST_LIMITS) {
        const why = `${resource} is not limited everywhere: a namespace can be under ${MOST_LIMITS} limits`;
        notices.add(quota, 'CannotWriteResourceQuota', why);
      } else if (!known || limit.amount < known.amount) limits.set(resource, limit);
    }
  }
  return limits;
}

/** The server respells quantities, and other tools may add labels and annotations. */
function termsOf(counter: Counter) {
  const hard = Object.entries(counter.spec?.hard ?? {});
  return {
    holders: holdersOf(counter),
    annotations: Object.entries(counter.metadata.annotations ?? {}).filter(([key]) =>
      isHncKey(key),
    ),
    hard: Object.fromEntries(hard.map(([name, value]) => [name, String(parseQuantity(value))])),
  };
}
