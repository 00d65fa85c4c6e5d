import { type ClusterReader, createClusterClient } from '../cluster/client.ts';
import type { Transport } from '../cluster/transport.ts';
import { Unavailable } from '../errors/unavailable.ts';
import { stringifyJson } from '../json/codec.ts';
import type { BoundPolicy } from '../policy/bind.ts';
import type { Simulator } from './simulator.ts';

/** No API server is waiting for the answer, so the policy may finish what a webhook could not. */
const OFFLINE_DEADLINE_MS = 60_000;

export const THERE_IS_NO_CLUSTER = 'there is no cluster; pass --kubeconfig';

type KnownNamespace = Simulator['knownNamespace'];

function absentCluster(signal: AbortSignal, knownNamespace?: KnownNamespace): ClusterReader {
  const transport: Transport = async ({ method, path }) => {
    const [, name] = (method === 'GET' && /^\/api\/v1\/namespaces\/([^/?]+)$/.exec(path)) || [];
    const namespace = name && knownNamespace?.(name);
    if (!namespace) throw new Unavailable(THERE_IS_NO_CLUSTER);
    return { status: 200, body: stringifyJson(namespace) };
  };
  return Object.assign(createClusterClient(transport, signal), { isAbsent: true });
}

/** Whether a policy that declares `judgesOffline` is being run without a cluster. */
export function isOffline(cluster: ClusterReader): boolean {
  return 'isAbsent' in cluster;
}

/** How a policy runs where there is no cluster. Without `connect`, one that reads is skipped. */
export function offline(bound: BoundPolicy, knownNamespace?: KnownNamespace) {
  if (!bound.declaration.judgesOffline) return { bound, connect: undefined };
  // Other engines' policies read their Namespace where ours would use a selector.
  const known = bound.declaration.origin && knownNamespace;
  const connect = (signal: AbortSignal) => absentCluster(signal, known);
  return { bound: { ...bound, deadlineMs: OFFLINE_DEADLINE_MS }, connect };
}
