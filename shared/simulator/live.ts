import { type ClusterReader, createClusterClient } from '../cluster/client.ts';
import { remembering, sparingTheSilent } from '../cluster/repeated-reads.ts';
import type { Transport } from '../cluster/transport.ts';
import { Unavailable } from '../errors/unavailable.ts';
import { Namespace } from '../kubernetes/resources.ts';
import type { ClusterPolicy } from '../policy/deployed.ts';
import type { Simulator } from './simulator.ts';

export interface LiveSimulator extends Simulator {
  /**
   * Runs `judge`. If a policy asks for a read of `cluster.once` that has not ended, the object is
   * judged again after it, so that the read takes nothing from the policy's deadline.
   */
  afterSharedReads<T>(judge: () => Promise<T>): Promise<T>;
}

/**
 * The simulator with a real cluster, which each policy reads within the `access` that it declares.
 * It is for one run, which `signal` ends.
 */
export function readingCluster(
  simulator: Simulator,
  transport: Transport,
  signal: AbortSignal = new AbortController().signal,
): LiveSimulator {
  const direct = sparingTheSilent(transport, signal);
  const reads = remembering(direct);
  const client = createClusterClient(reads, signal);
  const results = new Map<string, WeakMap<object, Promise<unknown>>>();
  const underWay = new Set<Promise<unknown>>();
  /** Set while a review is to be put off, and not kept waiting. */
  let putOffBy: Promise<unknown>[] | undefined;

  /** Under the run's signal: a read may take longer than the review that starts it is given. */
  function once<T>(policy: ClusterPolicy, read: (cluster: ClusterReader) => Promise<T>) {
    const own = results.get(policy.name) ?? new WeakMap<object, Promise<unknown>>();
    results.set(policy.name, own);
    if (!own.has(read)) {
      const result = read(createClusterClient(direct, signal, accessOf(policy)));
      const end = () => underWay.delete(result);
      own.set(read, result);
      underWay.add(result);
      result.then(end, end);
    }
    const result = own.get(read) as Promise<T>;
    if (!putOffBy || !underWay.has(result)) return result;
    putOffBy.push(result);
    return Promise.reject(new Unavailable('the cluster is still being read'));
  }

  return {
    ...simulator,
    async afterSharedReads(judge) {
      const awaited: Promise<unknown>[] = [];
      putOffBy = awaited;
      const first = await judge().finally(() => {
        putOffBy = undefined;
      });
      return awaited.length === 0 ? first : Promise.allSettled(awaited).then(judge);
    },
    connect: (policy, deadline) => ({
      ...createClusterClient(reads, deadline, accessOf(policy)),
      once: (read) => once(policy, read),
    }),
    async namespaceLabels(name) {
      const namespace = await client.get(Namespace, { name });
      return namespace && (namespace.metadata.labels ?? {});
    },
  };
}

const accessOf = ({ bound }: ClusterPolicy) => bound.declaration.access ?? [];
