import { ResourceQuota, type ValidateContext } from '../../../shared/index.ts';
import { HierarchicalResourceQuota, type Quota } from '../api/kinds.ts';
import { addressOf } from '../forest/snapshot.ts';
import { type Counter, countersOf, holdersOf, useOf } from '../quota/counters.ts';
import { formatAmount, limitsOf, OVER_QUOTA } from '../quota/limits.ts';

type UsageReview = ValidateContext<Counter, unknown>;

/**
 * Before it stores an object, the API server adds that object's share to the namespace's counter.
 * To refuse that write is to refuse the object.
 */
export async function judgeUsage(review: UsageReview): Promise<void> {
  const { object, oldObject = object, namespace, cluster, deny } = review;
  const asked = new Map(
    Object.keys(object.status?.used ?? {})
      .map((name) => [name, useOf([object], name) - useOf([oldObject], name)] as const)
      .filter(([, more]) => more > 0n),
  );
  if (asked.size === 0) return;
  let counters: Counter[] | undefined;
  // From the top, so that nothing a tenant stores further down can keep a limit from being read.
  for (const holder of holdersOf(oldObject)) {
    const query = { namespace: holder, withoutManagedFields: true };
    const quotas = (await cluster.list(HierarchicalResourceQuota, query)).filter((quota) =>
      [...limitsOf(quota).keys()].some((name) => asked.has(name)),
    );
    if (quotas.length === 0) continue;
    counters ??= await cluster.list(ResourceQuota, countersOf(holder));
    const others = counters.filter(
      (one) => one.metadata.namespace !== namespace && holdersOf(one).includes(holder),
    );
    const excesses = quotas.flatMap((quota) => excessesOf(quota, [...others, oldObject], asked));
    for (const message of excesses) deny('', message);
    if (excesses.length > 0) return;
  }
}

function excessesOf(quota: Quota, counters: Counter[], asked: Map<string, bigint>): string[] {
  return [...limitsOf(quota)].flatMap(([name, limit]) => {
    const more = asked.get(name);
    if (!more) return [];
    const used = useOf(counters, name);
    if (used + more <= limit.amount) return [];
    const shown = (amount: bigint) => formatAmount(amount, limit);
    return `${OVER_QUOTA} ${addressOf(quota)}: ${name} is limited to ${shown(limit.amount)}, the subtree uses ${shown(used)}, and this needs ${shown(more)} more; release some, or have the limit raised`;
  });
}
