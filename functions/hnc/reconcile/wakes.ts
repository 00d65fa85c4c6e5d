import { Namespace, type WakeRule } from '../../../shared/index.ts';
import {
  changesMetadata,
  mayPropagate,
  notDeletedBefore,
  outsideExcluded,
} from '../api/filters.ts';
import { HierarchyConfiguration, HNCConfiguration, SubnamespaceAnchor } from '../api/kinds.ts';
import type { Params } from '../api/params.ts';
import { kindsOf } from '../api/propagated-kinds.ts';

/** The namespace controller's last write, with which a namespace goes. */
const NamespaceFinalization = { ...Namespace, subresource: 'finalize' };

export function wakeRules(params: Params): WakeRule[] {
  // The job goes by `excludedNamespaces` alone.
  const everywhere = { includeExemptNamespaces: true };
  const included = { ...everywhere, namespaceSelector: outsideExcluded(params) };
  return [
    {
      ...everywhere,
      on: [HierarchyConfiguration, SubnamespaceAnchor, HNCConfiguration],
      matchConditions: [notDeletedBefore],
    },
    { ...included, on: [Namespace, NamespaceFinalization], matchConditions: [changesMetadata] },
    { ...included, on: kindsOf(params), matchConditions: [mayPropagate, notDeletedBefore] },
  ];
}
