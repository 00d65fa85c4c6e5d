import { jsonEqual, ResourceQuota } from '../../../shared/index.ts';
import { HierarchicalResourceQuota, type Quota } from '../api/kinds.ts';
import { type Counter, countersOf, holdersOf, useOf } from '../quota/counters.ts';
import { faultOfLimit, formatAmount, limitsOf } from '../quota/limits.ts';
import { visitAll } from './lists.ts';
import type { Pass } from './pass.ts';

/** Past this many, one list of all counters is quicker than one for each. */
const MANY_HOLDERS = 10;

/** Writes the status of these quotas, which are given by namespace. */
export async function reportUse(pass: Pass, quotas: ReadonlyMap<string, Quota[]>): Promise<void> {
  const counters = new Map([...quotas.keys()].map((holder) => [holder, [] as Counter[]]));
  await pass.each(quotas.size > MANY_HOLDERS ? [undefined] : [...quotas.keys()], (only) =>
    visitAll(pass, ResourceQuota, countersOf(only), (counter) => {
      for (const holder of only ? [only] : holdersOf(counter)) counters.get(holder)?.push(counter);
    }),
  );
  await pass.each([...quotas.values()].flat(), async (quota) => {
    for (const [resource, value] of Object.entries(quota.spec?.hard ?? {})) {
      const fault = faultOfLimit(resource, value);
      const why = `spec.hard[${resource}] is left out: it ${fault}`;
      if (fault) pass.notices.add(quota, 'CannotWriteResourceQuota', why);
    }
    const status = statusOf(quota, counters.get(quota.metadata.namespace ?? '') ?? []);
    if (jsonEqual(quota.status, status)) return;
    await pass.update(HierarchicalResourceQuota, { ...quota, status });
  });
}

function statusOf(quota: Quota, counters: readonly Counter[]): Quota['status'] {
  const rows = [...limitsOf(quota)].map(([name, limit]) => ({
    name,
    hard: formatAmount(limit.amount, limit),
    used: formatAmount(useOf(counters, name), limit),
  }));
  const summary = (ofLimits: boolean) =>
    rows
      .filter(({ name }) => name.startsWith('limits.') === ofLimits)
      .map(({ name, used, hard }) => `${name}: ${used}/${hard}`)
      .join(', ');
  return {
    hard: Object.fromEntries(rows.map(({ name, hard }) => [name, hard])),
    used: Object.fromEntries(rows.map(({ name, used }) => [name, used])),
    requestsSummary: summary(false),
    limitsSummary: summary(true),
  };
}
