import { Namespace, ResourceQuota, type WakeRule } from '../../../shared/index.ts';
import {
  changesMetadata,
  isCounter,
  mayPropagate,
  notChargedForCopies,
  notDeletedBefore,
  outsideExcluded,
} from '../api/filters.ts';
import {
  HierarchicalResourceQuota,
  HierarchyConfiguration,
  HNCConfiguration,
  SubnamespaceAnchor,
} from '../api/kinds.ts';
import type { Params } from '../api/params.ts';
import { kindsOf } from '../api/propagated-kinds.ts';
import { CounterStatus } from '../quota/counters.ts';

/** The namespace controller's last write, with which a namespace goes. */
const NamespaceFinalization = { ...Namespace, subresource: 'finalize' };

export function wakeRules(params: Params): WakeRule[] {
  // The job goes by `excludedNamespaces` alone.
  const everywhere = { includeExemptNamespaces: true };
  const included = { ...everywhere, namespaceSelector: outsideExcluded(params) };
  const quotas = params.quotas ? [HierarchicalResourceQuota] : [];
  const counters = {
    ...included,
    on: [ResourceQuota, CounterStatus],
    // It is the API server that records a rise in use.
    includeApiServer: true,
    matchConditions: [isCounter, notDeletedBefore, notChargedForCopies(params)],
  };
  return [
    {
      ...everywhere,
      on: [HierarchyConfiguration, SubnamespaceAnchor, HNCConfiguration, ...quotas],
      matchConditions: [notDeletedBefore],
    },
    { ...included, on: [Namespace, NamespaceFinalization], matchConditions: [changesMetadata] },
    { ...included, on: kindsOf(params), matchConditions: [mayPropagate, notDeletedBefore] },
    ...(params.quotas ? [counters] : []),
  ];
}
