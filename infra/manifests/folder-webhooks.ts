// A folder may hold hundreds of policies, and a call for each would cost more than they do. They
// share a webhook that sends what any of them is about, and the function gives each what is its own.
import type { RuleWithOperations } from 'kubernetes-types/admissionregistration/v1.js';
import type { LabelSelector } from 'kubernetes-types/meta/v1.js';
import { jsonEqual } from '../../shared/json/values.ts';
import { matchesSelector, requirementsOf } from '../../shared/kubernetes/label-selector.ts';
import { NAME_LABEL } from '../../shared/kubernetes/names.ts';
import type { Target } from '../../shared/policy/bind.ts';
import { hasOneVersion } from '../../shared/simulator/kinds.ts';
import { isFromFolder } from '../config/plan-folder.ts';
import { isOtherVersion, type PlannedWebhook, targetsOf } from './planned-webhook.ts';
import { requestFilterOf } from './rules.ts';

/** Their codes are in the path, and API Gateway takes 10 kB of request line and headers. */
const MOST_IN_ONE_PATH = 500;

interface Group {
  /** Absent for a policy that is not from a folder. */
  readonly terms?: string;
  readonly members: [PlannedWebhook, ...PlannedWebhook[]];
  /** Those that the API server may have to convert. */
  readonly versioned: Map<string, Target>;
}

/** `separate` has one webhook for each policy, in the order in which mutators run. */
export function withFoldersJoined(separate: readonly PlannedWebhook[]): PlannedWebhook[] {
  const groups: Group[] = [];
  for (const own of separate) {
    const terms = termsOf(own);
    const versioned = targetsOf(own).filter((target) => !hasOneVersion(target));
    // A mutator can only join the one before it, or it would run out of turn.
    const host = (own.reinvocationPolicy ? groups.slice(-1) : groups).find(
      (group) => terms && group.terms === terms && hasRoomFor(group, versioned),
    );
    const group: Group = host ?? { terms, members: [own], versioned: new Map() };
    if (host) host.members.push(own);
    else groups.push(group);
    for (const target of versioned)
      group.versioned.set(`${target.group} ${target.version} ${target.plural}`, target);
  }
  const webhooks = groups.flatMap((group) => (group.terms ? joined(group) : group.members));
  // Mutators that take turns until nothing changes can do so across webhooks only if called again.
  const turnTakers = webhooks.filter(({ policies }) =>
    policies.some(({ bound }) => bound.declaration.untilStable),
  );
  return webhooks.map((webhook) =>
    turnTakers.length > 1 && turnTakers.includes(webhook)
      ? { ...webhook, reinvocationPolicy: 'IfNeeded' }
      : webhook,
  );
}

/** What only the API server can apply, and so applies to a webhook as a whole. */
function termsOf({ policies, failurePolicy, reinvocationPolicy, filter }: PlannedWebhook) {
  const [policy] = policies;
  if (!policy || !isFromFolder(policy)) return undefined;
  const { matchConditions, untilStable } = policy.bound.declaration;
  const labels = onLabels(filter.namespaceSelector);
  const terms = [failurePolicy, reinvocationPolicy, untilStable, labels, matchConditions];
  return JSON.stringify([policy.entry, ...terms]);
}

function hasRoomFor({ members, versioned }: Group, targets: readonly Target[]): boolean {
  const clashes = (one: Target) => [...versioned.values()].some((had) => isOtherVersion(one, had));
  return members.length < MOST_IN_ONE_PATH && !targets.some(clashes);
}

function joined({ members }: Group): PlannedWebhook[] {
  const [first] = members;
  const [policy] = first.policies;
  const onName = anyNamespaceOf(members.map(({ filter }) => filter.namespaceSelector));
  if (!policy) return [];
  const { rules, matchConditions } = requestFilterOf({
    config: policy.config,
    bound: { ...policy.bound, targets: members.flatMap(targetsOf) },
  });
  const matchExpressions = [...onName, ...onLabels(first.filter.namespaceSelector)];
  const objectSelector = requirementsOf(first.filter.objectSelector).filter((wanted) =>
    members.every(({ filter }) =>
      requirementsOf(filter.objectSelector).some((one) => jsonEqual(one, wanted)),
    ),
  );
  const filter = {
    rules: distinctRules(rules),
    namespaceSelector: matchExpressions.length > 0 ? { matchExpressions } : {},
    objectSelector: objectSelector.length > 0 ? { matchExpressions: objectSelector } : {},
    ...(matchConditions && { matchConditions }),
  };
  return [{ ...first, policies: members.flatMap(({ policies }) => policies), filter }];
}

function onLabels(selector: LabelSelector) {
  return requirementsOf(selector).filter(({ key }) => key !== NAME_LABEL);
}

/**
 * Selects, by name, the namespaces that any of the selectors does. Cluster-wide objects pass every
 * such selector, so one that selects none still has a webhook.
 */
function anyNamespaceOf(selectors: readonly LabelSelector[]) {
  const onName = selectors.map((one) => ({
    matchExpressions: requirementsOf(one).filter(({ key }) => key === NAME_LABEL),
  }));
  const isSelected = (name: string) =>
    onName.some((one) => matchesSelector(one, { [NAME_LABEL]: name }));
  const mentioned = new Set(
    onName.flatMap(({ matchExpressions }) => matchExpressions.flatMap(({ values = [] }) => values)),
  );
  const selectsOthers = isSelected('');
  const values = [...mentioned].filter((name) => isSelected(name) !== selectsOthers);
  if (values.length > 0)
    return [{ key: NAME_LABEL, operator: selectsOthers ? 'NotIn' : 'In', values }];
  return selectsOthers ? [] : [{ key: NAME_LABEL, operator: 'DoesNotExist' }];
}

/** One rule for each resource, with the operations that any policy wants. */
function distinctRules(rules: readonly RuleWithOperations[]): RuleWithOperations[] {
  const byResource = new Map<string, RuleWithOperations>();
  for (const { operations = [], ...resource } of rules) {
    const key = JSON.stringify(resource);
    const earlier = byResource.get(key)?.operations ?? [];
    byResource.set(key, { ...resource, operations: [...new Set([...earlier, ...operations])] });
  }
  return [...byResource.values()];
}
