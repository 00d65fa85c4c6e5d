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

/** Nobody has said what a folder's policy or a rule can judge offline, so a read is no fault of its. */
export function mayNeedACluster({ declaration }: BoundPolicy): boolean {
  return declaration.origin !== undefined || declaration.judgesOffline === 'unless-it-reads';
}

/** How a policy runs where there is no cluster. Without `connect`, one that reads is skipped. */
export function offline(bound: BoundPolicy, knownNamespace?: KnownNamespace) {
  if (!bound.declaration.judgesOffline) return { bound, connect: undefined };
  // Such policies read their Namespace where a built-in would use a selector.
  const known = mayNeedACluster(bound) ? knownNamespace : undefined;
  const connect = (signal: AbortSignal) => absentCluster(signal, known);
  return { bound: { ...bound, deadlineMs: OFFLINE_DEADLINE_MS }, connect };
}
