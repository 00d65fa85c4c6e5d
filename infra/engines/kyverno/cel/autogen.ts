import type { MatchResources } from '../../../../shared/admission-policies/resource-rules.ts';
import { requirementsOf } from '../../../../shared/kubernetes/label-selector.ts';
import {
  CronJob,
  DaemonSet,
  Deployment,
  Job,
  ReplicaSet,
  ReplicationController,
  StatefulSet,
} from '../../../../shared/kubernetes/resources.ts';

const BY_DEFAULT = [DaemonSet, Deployment, ReplicaSet, StatefulSet, Job, CronJob];
const CONTROLLERS = [...BY_DEFAULT, ReplicationController];

export const CONTROLLER_NAMES: readonly string[] = CONTROLLERS.map(({ plural }) => plural);

/** Only a policy with one rule, which is for all Pods of its namespaces, is extended. */
export function allowsAutogen(match: MatchResources): boolean {
  const { resourceRules: [rule, another] = [], excludeResourceRules, objectSelector } = match;
  if (!rule || another || excludeResourceRules?.length || rule.resourceNames?.length) return false;
  const named = JSON.stringify([rule.apiGroups, rule.apiVersions, rule.resources]);
  return named === '[[""],["v1"],["pods"]]' && requirementsOf(objectSelector).length === 0;
}

/** The same match for the controllers, by their plurals. */
export function controllersMatch(match: MatchResources, named?: readonly string[]) {
  const controllers = named
    ? CONTROLLERS.filter(({ plural }) => named.includes(plural))
    : BY_DEFAULT;
  const resourceRules = controllers.map(({ group, version, plural }) => ({
    apiGroups: [group],
    apiVersions: [version],
    resources: [plural],
    operations: match.resourceRules?.[0]?.operations ?? [],
  }));
  return resourceRules.length > 0 ? { ...match, resourceRules } : undefined;
}
