import type { MatchCondition } from 'kubernetes-types/admissionregistration/v1.js';
import { eksGroup, serviceAccountUser } from '../../shared/cluster/identity.ts';
import { jsonEqual } from '../../shared/json/values.ts';
import { wakeNameOf } from '../../shared/wake/names.ts';
import { type Cluster, type Deployment, modeIn, type PlannedJob } from '../config/deployment.ts';
import { wakesOf, wokenJobsOf } from '../config/wakes.ts';
import { wakeConditionsOf } from './own-conditions.ts';
import { type RequestFilter, requestFilterOf } from './rules.ts';

/** One webhook that wakes a job. */
export interface WakeWebhook {
  readonly route: string;
  readonly filter: RequestFilter;
}

/** Those of the jobs that are on in this cluster. */
export function wakeWebhooksOf(deployment: Deployment, cluster: Cluster): WakeWebhook[] {
  return wokenJobsOf(deployment)
    .filter((job) => modeIn(cluster, job) !== 'off')
    .flatMap((job) =>
      filtersOf(deployment.name, job).map((filter) => ({ route: wakeNameOf(job.name), filter })),
    );
}

/** Entries of `wakeOn` that differ only in their rules share a webhook. */
function filtersOf(deployment: string, job: PlannedJob): RequestFilter[] {
  const filters: RequestFilter[] = [];
  for (const bound of wakesOf(job)) {
    const { rules, matchConditions = [], ...rest } = requestFilterOf({ bound, config: job.config });
    const own = [notOwnWrite(deployment, job.name), ...wakeConditionsOf(bound)];
    const terms = { ...rest, matchConditions: [...matchConditions, ...own] };
    const host = filters.find(({ rules: _, ...other }) => jsonEqual(other, terms));
    if (host) host.rules.push(...rules);
    else filters.push({ rules, ...terms });
  }
  return filters;
}

/** Both identities, whichever the cluster uses, so that a move between them wakes nothing. */
function notOwnWrite(deployment: string, job: string): MatchCondition {
  const user = 'request.userInfo';
  const asAccount = `${user}.username == '${serviceAccountUser(deployment, job)}'`;
  const asRole = `has(${user}.groups) && '${eksGroup(deployment, job)}' in ${user}.groups`;
  return { name: 'gatehouse.dev/own-write', expression: `!(${asAccount} || (${asRole}))` };
}
