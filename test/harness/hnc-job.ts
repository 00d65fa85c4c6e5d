import { afterAll, beforeAll } from 'vitest';
import { reconcile } from '../../functions/hnc/reconcile/job.ts';
import { applyPrerequisites } from '../../infra/operate/apply.ts';
import { bindJob, runJob } from '../../shared/policy/run-job.ts';
import { startCluster } from './cluster.ts';

const PLACE = { deployment: 'platform', function: 'hnc-reconcile', cluster: 'test' };

export const changeOf = (operation, { group, kind }, { namespace, name }) => ({
  operation,
  group,
  kind,
  namespace,
  name,
});

/**
 * Gives a suite a cluster with HNC's CRDs and no webhook, so that any state can be stored, and the
 * job in this process. `pass(changes)` gives its `reads`, their `bytes`, and the `writes` that were taken.
 */
export function useHncJob(params) {
  const bound = bindJob(reconcile, { params });
  const job = {};
  beforeAll(async () => {
    job.cluster = await startCluster();
    job.bypass = job.cluster.client;
    const installation = { client: job.bypass, deployment: PLACE.deployment, report() {} };
    await applyPrerequisites(installation, bound.declaration.prerequisites);
  });
  afterAll(() => job.cluster?.stop());

  job.pass = async (changes, intercept) => {
    const cost = { reads: 0, bytes: 0, writes: [] };
    async function transport(request, signal) {
      const answer = (await intercept?.(request)) ?? (await job.cluster.transport(request, signal));
      if (request.method === 'GET') {
        cost.reads++;
        cost.bytes += answer.body.length;
      } else if (answer.status < 300) cost.writes.push(`${request.method} ${request.path}`);
      return answer;
    }
    await runJob(bound, { place: PLACE, transport, changes, log() {}, measure() {} });
    return cost;
  };
  return job;
}
