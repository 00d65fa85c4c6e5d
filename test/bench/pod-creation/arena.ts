import { Agent } from 'node:https';
import { createSecureContext } from 'node:tls';
import { applyConfigurations } from '../../../infra/operate/apply.ts';
import { postJson } from '../../../infra/operate/post.ts';
import { startCluster } from '../../harness/cluster.ts';
import { webhooksSettled } from '../../harness/webhooks.ts';
import { NAMESPACES } from './pods.ts';

/** One API server for every contestant, with nothing that queues or throttles a request. */
export async function startArena() {
  const cluster = await startCluster({
    flags: [
      '--enable-priority-and-fairness=false',
      '--max-requests-inflight=0',
      '--max-mutating-requests-inflight=0',
    ],
  });
  await cluster.apply(NAMESPACES);
  // The product's own client would hold twenty callers to its sixteen connections.
  const agent = new Agent({
    keepAlive: true,
    secureContext: createSecureContext({ ca: cluster.ca }),
  });
  const options = { agent, headers: { authorization: 'Bearer token-admin' } };

  return {
    apiServerPid: cluster.apiServerPid,
    /** Leaves the cluster with no Pod, and with this contestant's webhooks alone. */
    async enter({ configurations }) {
      // In etcd, since the API server would take as long to delete them as it took to create them.
      const body = JSON.stringify({
        key: btoa('/registry/pods/'),
        range_end: btoa('/registry/pods0'),
      });
      const { ok } = await fetch(`${cluster.etcdUrl}/v3/kv/deleterange`, { method: 'POST', body });
      if (!ok) throw new Error('etcd did not delete the Pods');
      const installation = { client: cluster.client, deployment: 'platform', report() {} };
      await applyConfigurations(installation, configurations);
      await webhooksSettled(cluster);
    },
    create: (namespace, body) =>
      postJson(`${cluster.server}/api/v1/namespaces/${namespace}/pods`, body, options),
    /** How many calls the API server has made to the contestants' webhooks, by its own count. */
    async webhookCalls() {
      const call = { method: 'GET', path: '/metrics' };
      const { body } = await cluster.transport(call, AbortSignal.timeout(30_000));
      const lines = body.matchAll(
        /^apiserver_admission_webhook_request_total.*gatehouse.* (\d+)$/gm,
      );
      return [...lines].reduce((sum, [, count]) => sum + Number(count), 0);
    },
    stop() {
      agent.destroy();
      return cluster.stop();
    },
  };
}
