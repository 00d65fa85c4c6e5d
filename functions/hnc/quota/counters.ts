// A counter is the ResourceQuota through which Kubernetes counts one namespace's use. It has the
// tightest of the limits above it, and a label for each namespace whose quotas it counts towards.
import {
  type ListOptions,
  type ObjectOf,
  ownValue,
  parseQuantity,
  ResourceQuota,
} from '../../../shared/index.ts';
import { COUNTER_NAME, GROUP } from '../api/keys.ts';
import { formatAmount, type Limit } from './limits.ts';

export type Counter = ObjectOf<typeof ResourceQuota>;

export const CounterStatus = { ...ResourceQuota, subresource: 'status' };

const HOLDER_SUFFIX = `.quota.${GROUP}/rank`;

/** `holders` are the namespaces that hold its quotas, the highest first. */
export function counterFor(
  namespace: string,
  holders: readonly string[],
  limits: ReadonlyMap<string, Limit>,
): Counter {
  const ranks = holders.map((holder, rank) => [holder + HOLDER_SUFFIX, String(rank)]);
  const hard = [...limits].map(([name, limit]) => [name, formatAmount(limit.amount, limit)]);
  return {
    apiVersion: 'v1',
    kind: 'ResourceQuota',
    metadata: {
      namespace,
      name: COUNTER_NAME,
      labels: { [`${GROUP}/hrq`]: 'true', ...Object.fromEntries(ranks) },
      annotations: { [`propagate.${GROUP}/none`]: 'true' },
    },
    spec: { hard: Object.fromEntries(hard) },
  };
}

/** The highest first. */
export function holdersOf({ metadata }: Counter): string[] {
  return Object.entries(metadata.labels ?? {})
    .filter(([key]) => key.endsWith(HOLDER_SUFFIX))
    .sort(([, left], [, right]) => Number(left) - Number(right))
    .map(([key]) => key.slice(0, -HOLDER_SUFFIX.length));
}

/** Selects the counters of one holder, or all of them. */
export function countersOf(holder?: string) {
  return {
    fieldSelector: `metadata.name=${COUNTER_NAME}`,
    labelSelector: holder && holder + HOLDER_SUFFIX,
    withoutManagedFields: true,
  } satisfies ListOptions;
}

export function useOf(counters: readonly Counter[], resource: string): bigint {
  return counters
    .map(({ status }) => parseQuantity(ownValue(status?.used, resource) ?? 0) ?? 0n)
    .reduce((sum, used) => (used > 0n ? sum + used : sum), 0n);
}
