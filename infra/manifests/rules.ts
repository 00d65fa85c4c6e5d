import type {
  MatchCondition,
  RuleWithOperations,
} from 'kubernetes-types/admissionregistration/v1.js';
import type { LabelSelector } from 'kubernetes-types/meta/v1.js';
import { requirementsOf } from '../../shared/kubernetes/label-selector.ts';
import { NAME_LABEL } from '../../shared/kubernetes/names.ts';
import { ruleNameOf } from '../../shared/kubernetes/resource.ts';
import type { BoundPolicy, Target } from '../../shared/policy/bind.ts';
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
    ...(targets.some(({ plural }) => plural === '*') ? [wildcardCondition(targets, bound)] : []),
    ...(!sendSecrets && mayPickSecrets(targets) ? [NO_SECRETS] : []),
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

const NO_SECRETS: MatchCondition = {
  name: 'gatehouse.dev/secrets',
  expression: "!(request.kind.group == '' && request.kind.kind == 'Secret')",
};

/** Another group's `secrets` or `Secret` is wanted, and a rule with a wildcard takes the real ones too. */
function mayPickSecrets(targets: readonly Target[]): boolean {
  return (
    targets.some(({ plural, kind }) => plural === 'secrets' || kind === 'Secret') &&
    targets.some(
      ({ group, plural }) => ['', '*'].includes(group) && ['secrets', '*'].includes(plural),
    )
  );
}

/** Rules cannot say "all but", so a wildcard's exceptions are a condition. */
function wildcardCondition(targets: readonly Target[], bound: BoundPolicy): MatchCondition {
  const { sendSecrets, declaration } = bound;
  const leftOut = [
    ...LEFT_OUT_OF_WILDCARDS,
    ...(sendSecrets ? [] : [{ group: '', kind: 'Secret' }]),
  ];
  const tests = leftOut.map(({ group, kind }) => {
    const inGroup = `request.kind.group == '${group}'`;
    return kind === '*' ? inGroup : `(${inGroup} && request.kind.kind == '${kind}')`;
  });
  const isNotLeftOut = `!(${tests.join(' || ')})`;
  const expression = declaration.origin ? anyTargetOf(targets, isNotLeftOut) : isNotLeftOut;
  return { name: 'gatehouse.dev/wildcard', expression };
}

/** In a folder, a wildcard may stand for one kind, and shares its webhook with what others name. */
function anyTargetOf(targets: readonly Target[], isNotLeftOut: string): string {
  const among = (field: string, values: readonly string[]) =>
    values.length > 0 ? [`request.${field} in ${JSON.stringify([...new Set(values)])}`] : [];
  const wild = targets.filter(({ plural }) => plural === '*');
  const groups = wild.filter(({ kind }) => kind === '*').map(({ group }) => group);
  const plurals = targets.map(({ plural }) => plural).filter((plural) => plural !== '*');
  const kinds = wild.map(({ kind }) => kind).filter((kind) => kind !== '*');
  const inGroups = among('kind.group', groups).map((test) => `(${test} && ${isNotLeftOut})`);
  return [
    ...among('resource.resource', plurals),
    ...among('kind.kind', kinds),
    ...(groups.includes('*') ? [isNotLeftOut] : inGroups),
  ].join(' || ');
}

function allOf(selectors: readonly (LabelSelector | undefined)[]): LabelSelector {
  const matchExpressions = selectors.flatMap(requirementsOf);
  return matchExpressions.length > 0 ? { matchExpressions } : {};
}
