import { type ClusterReader, createClusterClient } from '../cluster/client.ts';
import { Unavailable } from '../errors/unavailable.ts';
import type { BoundPolicy } from '../policy/bind.ts';

/** No API server is waiting for the answer, so the policy may finish what a webhook could not. */
const OFFLINE_DEADLINE_MS = 60_000;

function absentCluster(signal: AbortSignal): ClusterReader {
  const refuse = () => Promise.reject(new Unavailable('there is no cluster; pass --kubeconfig'));
  return Object.assign(createClusterClient(refuse, signal), { isAbsent: true });
}

/** Whether a policy that declares `judgesOffline` is being run without a cluster. */
export function isOffline(cluster: ClusterReader): boolean {
  return 'isAbsent' in cluster;
}

/** How a policy runs where there is no cluster. Without `connect`, one that reads is skipped. */
export function offline(bound: BoundPolicy) {
  if (!bound.declaration.judgesOffline) return { bound, connect: undefined };
  return { bound: { ...bound, deadlineMs: OFFLINE_DEADLINE_MS }, connect: absentCluster };
}
