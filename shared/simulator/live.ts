import { createClusterClient } from '../cluster/client.ts';
import type { ApiResponse, Transport } from '../cluster/transport.ts';
import { Namespace } from '../kubernetes/resources.ts';
import type { Simulator } from './simulator.ts';

const MAX_REMEMBERED_BYTES = 32_000_000;
/** Well inside the five minutes for which the token of a list's next page is good. */
const MAX_AGE_MS = 30_000;

/** The simulator with a real cluster, which each policy reads within the `access` that it declares. */
export function readingCluster(simulator: Simulator, transport: Transport): Simulator {
  const reads = remembering(transport);
  const client = createClusterClient(reads, new AbortController().signal);
  return {
    ...simulator,
    connect: ({ bound }, signal) =>
      createClusterClient(reads, signal, bound.declaration.access ?? []),
    async namespaceLabels(name) {
      const namespace = await client.get(Namespace, { name });
      return namespace && (namespace.metadata.labels ?? {});
    },
  };
}

/** A policy that lists every Ingress would otherwise ask for them once for each Ingress. */
function remembering(transport: Transport): Transport {
  const answers = new Map<string, ApiResponse>();
  let bytes = 0;
  let since = Date.now();
  return async (call, signal) => {
    if (call.method !== 'GET') return transport(call, signal);
    if (bytes > MAX_REMEMBERED_BYTES || Date.now() - since > MAX_AGE_MS) {
      answers.clear();
      bytes = 0;
      since = Date.now();
    }
    const key = `${call.headers?.accept} ${call.path}`;
    const remembered = answers.get(key);
    if (remembered) return remembered;
    const answer = await transport(call, signal);
    if (answer.status === 200 || answer.status === 404) {
      answers.set(key, answer);
      bytes += key.length + answer.body.length;
    }
    return answer;
  };
}
