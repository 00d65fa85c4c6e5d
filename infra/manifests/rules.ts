import type {
  MatchCondition,
  RuleWithOperations,
} from 'kubernetes-types/admissionregistration/v1.js';
import type { LabelSelector } from 'kubernetes-types/meta/v1.js';
import { requirementsOf } from '../../shared/kubernetes/label-selector.ts';
import { NAME_LABEL } from '../../shared/kubernetes/names.ts';
import { ruleNameOf } from '../../shared/kubernetes/resource.ts';
import { isSecret, LEFT_OUT_OF_WILDCARDS } from '../../shared/policy/scope.ts';
import type { PlannedPolicy } from '../config/deployment.ts';

/** The part of a webhook that decides, inside the API server, which requests are sent. */
export interface RequestFilter {
  readonly rules: RuleWithOperations[];
  readonly namespaceSelector: LabelSelector;
  readonly objectSelector: LabelSelector;
  readonly matchConditions?: MatchCondition[];
}

export function requestFilterOf({
  bound,
  config,
}: Pick<PlannedPolicy, 'bound' | 'config'>): RequestFilter {
  const { declaration, exemptNamespaces, sendSecrets } = bound;
  const targets = bound.targets.filter((target) => sendSecrets || !isSecret(target));
  const exempt = exemptNamespaces.length > 0 && {
    matchExpressions: [{ key: NAME_LABEL, operator: 'NotIn', values: [...exemptNamespaces] }],
  };
  const matchConditions = [
    ...(targets.some(({ plural }) => plural === '*') ? [wildcardCondition(sendSecrets)] : []),
    ...(declaration.matchConditions ?? []),
    ...(config.matchConditions ?? []),
  ];
  return {
    rules: targets.map((target) => ({
      apiGroups: [target.group],
      apiVersions: [target.version],
      resources: [ruleNameOf(target)],
      operations: [...target.operations],
      scope: target.scope,
    })),
    namespaceSelector: allOf([
      exempt || undefined,
      declaration.namespaceSelector,
      config.namespaceSelector,
    ]),
    objectSelector: allOf([declaration.objectSelector, config.objectSelector]),
    ...(matchConditions.length > 0 && { matchConditions }),
  };
}

/** Rules cannot say "all but", so a wildcard's exceptions are a condition. */
function wildcardCondition(sendSecrets: boolean): MatchCondition {
  const leftOut = [
    ...LEFT_OUT_OF_WILDCARDS,
    ...(sendSecrets ? [] : [{ group: '', kind: 'Secret' }]),
  ];
  const tests = leftOut.map(({ group, kind }) => {
    const inGroup = `request.kind.group == '${group}'`;
    return kind === '*' ? inGroup : `(${inGroup} && request.kind.kind == '${kind}')`;
  });
  return { name: 'gatehouse.dev/wildcard', expression: `!(${tests.join(' || ')})` };
}

function allOf(selectors: readonly (LabelSelector | undefined)[]): LabelSelector {
  const matchExpressions = selectors.flatMap(requirementsOf);
  return matchExpressions.length > 0 ? { matchExpressions } : {};
}
