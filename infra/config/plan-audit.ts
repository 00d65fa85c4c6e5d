import { isRecord } from '../../shared/json/values.ts';
import { bindJob } from '../../shared/policy/run-job.ts';
import { type DeployedPolicy, isAuditing } from '../../shared/simulator/auditing-job.ts';
import { creationTargets, type Filter } from '../../shared/simulator/hook.ts';
import {
  type Cluster,
  type Deployment,
  modeIn,
  type PlannedFunction,
  type PlannedJob,
  type PlannedWebhook,
  webhooksOf,
} from './deployment.ts';

export interface PlannedAudit extends PlannedJob {
  readonly audited: readonly PlannedWebhook[];
  readonly leftOut: readonly string[];
}

export function isPlannedAudit(planned: PlannedFunction): planned is PlannedAudit {
  return 'audited' in planned;
}

/** Gives each audit job the deployment's policies, from which its RBAC follows. */
export function withAuditsPlanned(deployment: Deployment): Deployment {
  const { clusters } = deployment;
  const active = webhooksOf(deployment).filter(
    (webhook) =>
      creationTargets(webhook).length > 0 &&
      clusters.some((cluster) => modeIn(cluster, webhook) !== 'off'),
  );
  // Lending the job every policy's IAM role would undo the point of giving each its own.
  const audited = active.filter(({ bound: { declaration } }) => {
    return !declaration.aws?.length && !declaration.layer;
  });
  const leftOut = active.filter((webhook) => !audited.includes(webhook)).map(({ name }) => name);
  const policies = audited.map((webhook) => deployedPolicy(webhook, clusters));
  const functions = deployment.functions.map((planned): PlannedFunction | PlannedAudit => {
    if (planned.type !== 'job' || !isAuditing(planned.bound.job)) return planned;
    const bound = bindJob(planned.bound.job.over(policies, leftOut), planned.settings);
    return { ...planned, bound, audited, leftOut };
  });
  const warnings = functions.filter(isPlannedAudit).flatMap(warningsOfAudit);
  return { ...deployment, functions, warnings: [...deployment.warnings, ...warnings] };
}

export function deployedPolicy(
  webhook: PlannedWebhook,
  clusters: readonly Cluster[],
): DeployedPolicy {
  const modes = clusters.map((cluster) => [cluster.name, modeIn(cluster, webhook)]);
  const { name, bound } = webhook;
  return { name, bound, filter: filterOf(webhook), modes: Object.fromEntries(modes) };
}

export function filterOf({ config }: PlannedWebhook): Filter {
  const { namespaceSelector, objectSelector, matchConditions } = config;
  return { namespaceSelector, objectSelector, matchConditions };
}

function warningsOfAudit({ name, audited, config }: PlannedAudit): string[] {
  if (isRecord(config.params) && 'resources' in config.params) return [];
  return audited
    .filter((webhook) =>
      creationTargets(webhook).some(({ group, plural }) => plural === '*' && /^\*?$/.test(group)),
    )
    .map(
      (webhook) =>
        `${name} will judge by ${webhook.name} only the kinds that other policies name; list more in its params.resources, or set that to [] to accept this`,
    );
}
