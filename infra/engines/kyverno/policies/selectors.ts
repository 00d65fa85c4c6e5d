// What every rule of a policy asks of a namespace and of an object's labels. The API server applies it.
import type { LabelSelector, LabelSelectorRequirement } from 'kubernetes-types/meta/v1.js';
import { jsonEqual } from '../../../../shared/json/values.ts';
import { requirementsOf } from '../../../../shared/kubernetes/label-selector.ts';
import { isLabelValue, isQualifiedName } from '../../../../shared/kubernetes/names.ts';
import {
  type Filter,
  filtersOf,
  type LoadedPolicy,
  type Rule,
} from '../../../../shared/kyverno/model/policy.ts';

type Requirements = LabelSelectorRequirement[];

const NAME = 'kubernetes.io/metadata.name';

/** One with wildcards is not. */
const isStatable = ({ key, values = [] }: LabelSelectorRequirement) =>
  isQualifiedName(key) && values.every(isLabelValue);

export function selectorsOf({ rules, namespace }: LoadedPolicy, { byNameAlone = false } = {}) {
  const own = namespace ? [{ key: NAME, operator: 'In', values: [namespace] }] : [];
  const ofNamespace = [
    ...own,
    ...shared(rules.map((rule) => [...implied(rule, namespaceTerms), ...excludedNamespaces(rule)])),
  ].filter(({ key }) => !byNameAlone || key === NAME);
  const ofObject = shared(
    rules.map((rule) => implied(rule, ({ resources }) => requirementsOf(resources?.selector))),
  );
  const asked = rules
    .flatMap(({ match }) => filtersOf(match))
    .flatMap(({ resources }) => requirementsOf(resources?.namespaceSelector));
  return {
    namespaceSelector: selectorOf(ofNamespace),
    objectSelector: selectorOf(ofObject),
    namespaceSelected: asked.every((term) => ofNamespace.some((each) => jsonEqual(each, term))),
  };
}

function selectorOf(matchExpressions: Requirements): LabelSelector | undefined {
  return matchExpressions.length > 0 ? { matchExpressions } : undefined;
}

function namespaceTerms({ resources = {} }: Filter): Requirements {
  const names = resources.namespaces?.length
    ? [{ key: NAME, operator: 'In', values: [...resources.namespaces] }]
    : [];
  return [...names, ...requirementsOf(resources.namespaceSelector)];
}

function implied({ match }: Rule, termsOf: (filter: Filter) => Requirements): Requirements {
  const terms = filtersOf(match).map((filter) => termsOf(filter).filter(isStatable));
  return match.any?.length ? shared(terms) : terms.flat();
}

/** Those of an `exclude` that names namespaces and nothing else. */
function excludedNamespaces({ exclude }: Rule): Requirements {
  const filters = filtersOf(exclude);
  if (!exclude?.any?.length && filters.length > 1) return [];
  const values = filters.flatMap(
    ({ resources: { namespaces = [], ...others } = {}, subjects, roles, clusterRoles }) =>
      Object.keys(others).length > 0 || subjects || roles || clusterRoles
        ? []
        : namespaces.filter(isLabelValue),
  );
  return values.length > 0 ? [{ key: NAME, operator: 'NotIn', values }] : [];
}

/** What holds whichever of the alternatives does. */
function shared([first = [], ...others]: Requirements[]): Requirements {
  return first.flatMap((term) => {
    if (others.every((terms) => terms.some((each) => jsonEqual(each, term)))) return term;
    const alike = others.map((terms) =>
      terms.find(({ key, operator }) => key === term.key && operator === 'In'),
    );
    if (term.operator !== 'In' || alike.includes(undefined)) return [];
    return {
      ...term,
      values: [...new Set([term, ...alike].flatMap((each) => each?.values ?? []))],
    };
  });
}
