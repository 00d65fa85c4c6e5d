import type { Mode } from '../policy/bind.ts';
import type { ScheduledJob } from '../policy/define.ts';
import type { Hook } from './hook.ts';

export interface DeployedPolicy extends Omit<Hook, 'mode'> {
  /** By cluster. */
  readonly modes: Readonly<Record<string, Mode>>;
}

/** A job about the deployment's own policies. Planning and its bundle both hand them to it. */
export interface AuditingJob extends ScheduledJob {
  /** `leftOut` names the policies that its Lambda is not equipped to run. */
  over(policies: readonly DeployedPolicy[], leftOut: readonly string[]): ScheduledJob;
}

export function isAuditing(job: ScheduledJob): job is AuditingJob {
  return 'over' in job;
}
