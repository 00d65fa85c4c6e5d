import * as z from 'zod/mini';
import { createClusterClient } from '../cluster/client.ts';
import type { KubernetesObject } from '../kubernetes/resource.ts';
import { requestFor } from '../review/request-for.ts';
import { type PolicySettings, SYSTEM_NAMESPACES } from './bind.ts';
import type { JudgingJobContext } from './context.ts';
import { startDeadline } from './deadline.ts';
import type { JobDeclaration } from './declaration.ts';
import type { ScheduledJob } from './define.ts';
import { type DeployedPolicy, inCluster } from './deployed.ts';
import { findExemption } from './exemptions.ts';
import { defaultJobTimeoutSeconds, passLimitMs } from './time-limits.ts';

export interface JobSettings
  extends Pick<PolicySettings, 'params' | 'exemptNamespaces' | 'exemptions'> {
  readonly everyMinutes?: number;
  readonly timeoutSeconds?: number;
  /** The policies that the job would judge by, and that its function does not hold. */
  readonly leftOut?: readonly string[];
}

/** A job with its params checked and every default filled in. */
export interface BoundJob extends Required<JobSettings> {
  readonly job: ScheduledJob;
  readonly declaration: JobDeclaration;
  readonly policies: readonly DeployedPolicy[];
}

type JobSurroundings = Pick<
  JudgingJobContext<unknown>,
  'place' | 'transport' | 'log' | 'measure' | 'watchdog' | 'meetsConditions' | 'changes'
>;

export function bindJob(
  job: ScheduledJob,
  settings: JobSettings = {},
  policies: readonly DeployedPolicy[] = [],
): BoundJob {
  const params = z.parse(job.params, settings.params ?? {});
  const declaration = job.declare(params, policies);
  const everyMinutes = settings.everyMinutes ?? declaration.everyMinutes;
  const timeoutSeconds =
    settings.timeoutSeconds ?? declaration.timeoutSeconds ?? defaultJobTimeoutSeconds(everyMinutes);
  const { leftOut = [], exemptNamespaces = SYSTEM_NAMESPACES, exemptions = [] } = settings;
  return {
    job,
    params,
    declaration,
    everyMinutes,
    timeoutSeconds,
    policies,
    leftOut,
    exemptNamespaces,
    exemptions,
  };
}

/** Runs one pass. It rejects if the job throws or runs out of time. */
export function runJob(bound: BoundJob, surroundings: JobSurroundings): Promise<void> {
  const { job, params, declaration, timeoutSeconds, policies, leftOut } = bound;
  // The pass is not watched: the watchdog waits for the latest deadline, and would end no policy before it.
  const { signal, remainingMs, run } = startDeadline(passLimitMs(timeoutSeconds));
  const context: JudgingJobContext<unknown> = {
    ...surroundings,
    params,
    signal,
    remainingMs,
    cluster: createClusterClient(surroundings.transport, signal, declaration.access ?? []),
    policies: policies.map((policy) => inCluster(policy, surroundings.place.cluster)),
    leftOut,
    isExempt: (object) => isExempt(bound, object, surroundings.place.cluster),
  };
  return run(() => job.run(context));
}

/** Nobody is asking, so an exemption for users or groups applies to nothing. */
function isExempt(bound: BoundJob, object: Partial<KubernetesObject>, cluster: string): boolean {
  const request = requestFor(
    { apiVersion: '', kind: '', metadata: {}, ...object },
    { namespace: '', user: { username: '', groups: [] } },
  );
  return (
    bound.exemptNamespaces.includes(request.namespace ?? '') ||
    findExemption(bound.exemptions, request, cluster) !== undefined
  );
}
