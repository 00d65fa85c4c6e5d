import { matchesSelector, requirementsOf } from '../kubernetes/label-selector.ts';
import { NAME_LABEL } from '../kubernetes/names.ts';
import { apiVersionOf, isSameKind } from '../kubernetes/resource.ts';
import { Namespace, ValidatingWebhookConfiguration } from '../kubernetes/resources.ts';
import { alternativesOf } from '../policy/alternatives.ts';
import { allOf, type Match } from '../policy/conditions.ts';
import { type ClusterPolicy, filtersOf } from '../policy/deployed.ts';
import { covers, reasonToSkip } from '../policy/scope.ts';
import { matchesOwnLabels } from '../policy/selectors.ts';
import type { AdmissionRequest } from '../review/request.ts';
import type { Simulator } from './simulator.ts';

type Filtered = Pick<ClusterPolicy, 'bound' | 'filter'>;

/** Whether the rules cover a request, before any selector is looked at. */
export function isInScope({ bound, mode }: ClusterPolicy, request: AdmissionRequest): boolean {
  // Webhook configurations and admission policies never reach a webhook.
  if (mode === 'off' || request.kind.group === ValidatingWebhookConfiguration.group) return false;
  return reasonToSkip(bound, request) === undefined;
}

/** Whether an API server would send the request to a policy. It rejects if the cluster is unreadable. */
export async function matches(
  simulator: Simulator,
  policy: ClusterPolicy,
  request: AdmissionRequest,
): Promise<Match> {
  const found = await Promise.all(
    alternativesOf(policy).map((one) => matchesWebhook(simulator, one, request)),
  );
  return found.includes(true) || (found.find(Boolean) ?? false);
}

async function matchesWebhook(
  simulator: Simulator,
  policy: ClusterPolicy,
  request: AdmissionRequest,
): Promise<Match> {
  if (!isInScope(policy, request) || !matchesOwnLabels(policy, request)) return false;
  const version = inExpectedVersion(policy, request);
  const met = version === true ? meetsOwnConditions(simulator, policy, request) : version;
  return met !== false && allOf([await inSelectedNamespace(simulator, policy, request), met]);
}

function meetsOwnConditions(
  { meetsConditions }: Simulator,
  policy: ClusterPolicy,
  request: AdmissionRequest,
): Match {
  const conditions = conditionsOf(policy);
  if (conditions.length === 0) return true;
  return meetsConditions?.(conditions, request) ?? { unknown: 'there is no CEL here' };
}

export function selectsByRequester(policy: ClusterPolicy): boolean {
  return everyConditionOf(policy).some(({ expression }) => expression.includes('userInfo'));
}

export function everyConditionOf(policy: Filtered) {
  return alternativesOf(policy).flatMap(conditionsOf);
}

function conditionsOf(policy: Filtered) {
  return filtersOf(policy).flatMap(({ matchConditions }) => matchConditions ?? []);
}

function inExpectedVersion({ bound }: ClusterPolicy, request: AdmissionRequest): Match {
  const sent = request.resource?.version ?? request.kind.version;
  const covering = bound.targets.filter(
    (target) => covers(target, request) && target.operations.includes(request.operation),
  );
  if (covering.some(({ version }) => version === '*' || version === sent)) return true;
  const wanted = covering.map(apiVersionOf).join(' or ');
  return { unknown: `the policy reads ${wanted}, and only an API server can convert to that` };
}

async function inSelectedNamespace(
  { namespaceLabels, howToGiveLabels }: Simulator,
  policy: ClusterPolicy,
  { kind, namespace }: AdmissionRequest,
): Promise<Match> {
  if (!namespace || isSameKind(kind, Namespace)) return true;
  const all = filtersOf(policy).flatMap(({ namespaceSelector }) =>
    requirementsOf(namespaceSelector),
  );
  // The request itself has shown that the name is selected.
  if (all.every(({ key }) => key === NAME_LABEL)) return true;
  const labels = await namespaceLabels?.(namespace);
  if (labels)
    return matchesSelector({ matchExpressions: all }, { ...labels, [NAME_LABEL]: namespace });
  const { optOutLabel } = policy.bound.declaration;
  if (all.every(({ key }) => key === NAME_LABEL || key === optOutLabel)) return true;
  const cause = `the policy selects namespaces by label, and those of ${namespace} are unknown`;
  return { unknown: howToGiveLabels ? `${cause}; ${howToGiveLabels}` : cause };
}
