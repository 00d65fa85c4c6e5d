import type { Match } from '../../../shared/gatekeeper/match.ts';
import { IGNORE_LABEL } from '../../../shared/gatekeeper/namespaces.ts';
import { requirementsOf } from '../../../shared/kubernetes/label-selector.ts';
import { isDnsLabel, NAME_LABEL } from '../../../shared/kubernetes/names.ts';

/** All that a selector can say of a match's namespaces. Globs are left to the policy. */
export function namespacesOf(match: Match, alsoExcluded: readonly string[]) {
  const { namespaces = [], excludedNamespaces = [] } = match;
  const byName = (operator: string, names: readonly string[]) =>
    names.length > 0 ? [{ key: NAME_LABEL, operator, values: [...new Set(names)].sort() }] : [];
  const matchExpressions = [
    { key: IGNORE_LABEL, operator: 'DoesNotExist' },
    ...byName('In', namespaces.every(isDnsLabel) ? namespaces : []),
    ...byName('NotIn', [...excludedNamespaces, ...alsoExcluded].filter(isDnsLabel)),
    ...requirementsOf(match.namespaceSelector),
  ];
  return { namespaceSelector: { matchExpressions }, optOutLabel: IGNORE_LABEL };
}
