import type { LabelSelector } from 'kubernetes-types/meta/v1.js';
import { matchesSelector } from '../kubernetes/label-selector.ts';
import { apiVersionOf, isSameKind } from '../kubernetes/resource.ts';
import { Namespace, ValidatingWebhookConfiguration } from '../kubernetes/resources.ts';
import { reasonToSkip } from '../policy/scope.ts';
import type { AdmissionRequest } from '../review/request.ts';
import { allOf, type Match, meetsConditions } from './conditions.ts';
import { creationTargets, type Hook, type Setting } from './hook.ts';

/** The one label that every namespace is known to have. */
export const NAME_LABEL = 'kubernetes.io/metadata.name';

/** Whether the rules cover a CREATE, before any selector is looked at. */
export function isInScope({ bound, mode }: Hook, request: AdmissionRequest): boolean {
  // Webhook configurations and admission policies never reach a webhook.
  if (mode === 'off' || request.kind.group === ValidatingWebhookConfiguration.group) return false;
  return reasonToSkip(bound, request) === undefined;
}

/** Whether an API server would send this CREATE to the hook. It rejects if the cluster is unreadable. */
export async function matches(
  hook: Hook,
  request: AdmissionRequest,
  setting: Setting,
): Promise<Match> {
  if (!isInScope(hook, request)) return false;
  const filters = [hook.bound.declaration, hook.filter];
  const labels = request.object?.metadata?.labels;
  if (!filters.every(({ objectSelector }) => matchesSelector(objectSelector, labels))) return false;
  const version = inExpectedVersion(hook, request);
  const met = version === true ? meetsConditions(conditionsOf(hook), request) : version;
  if (met === false) return false;
  const selectors = filters.flatMap(({ namespaceSelector }) => namespaceSelector ?? []);
  return allOf([await inSelectedNamespace(selectors, request, setting), met]);
}

export function selectsByRequester(hook: Hook): boolean {
  return conditionsOf(hook).some(({ expression }) => expression.includes('userInfo'));
}

function conditionsOf({ bound, filter }: Hook) {
  return [bound.declaration, filter].flatMap(({ matchConditions }) => matchConditions ?? []);
}

function inExpectedVersion(hook: Hook, { kind }: AdmissionRequest): Match {
  const covering = creationTargets(hook).filter((target) =>
    target.plural === '*' ? ['*', kind.group].includes(target.group) : isSameKind(target, kind),
  );
  if (covering.some(({ version }) => version === '*' || version === kind.version)) return true;
  const wanted = covering.map(apiVersionOf).join(' or ');
  return { unknown: `the policy reads ${wanted}, and only an API server can convert to that` };
}

async function inSelectedNamespace(
  selectors: readonly LabelSelector[],
  { kind, namespace, object }: AdmissionRequest,
  setting: Setting,
): Promise<Match> {
  const allMatch = (labels?: Record<string, string>) =>
    selectors.every((selector) => matchesSelector(selector, labels));
  if (isSameKind(kind, Namespace)) return allMatch(object?.metadata?.labels);
  if (!namespace) return true;
  const requirements = selectors.flatMap(({ matchLabels = {}, matchExpressions = [] }) => [
    ...Object.entries(matchLabels).map(([key, value]) => ({
      key,
      operator: 'In',
      values: [value],
    })),
    ...matchExpressions,
  ]);
  const onName = requirements.filter(({ key }) => key === NAME_LABEL);
  if (!matchesSelector({ matchExpressions: onName }, { [NAME_LABEL]: namespace })) return false;
  if (onName.length === requirements.length) return true;
  const labels = await setting.namespaceLabels(namespace);
  if (labels) return allMatch({ ...labels, [NAME_LABEL]: namespace });
  return {
    unknown: `the policy selects namespaces by label, and those of ${namespace} are unknown`,
  };
}
