import type { ClusterReader } from '../cluster/client.ts';

/** Gives what `work` gave for this key earlier in the run, if it succeeded. */
export type Share = <T>(key: string, work: () => Promise<T>) => Promise<T>;

const newMemory = async () => new Map<string, unknown>();

/** In a webhook, or for a program without a revision, nothing is shared. */
export async function sharingIn(cluster: ClusterReader, revision?: string): Promise<Share> {
  const memory = revision === undefined ? undefined : await cluster.once?.(newMemory);
  if (!memory) return (_, work) => work();
  return async <T>(key: string, work: () => Promise<T>) => {
    const at = `${revision} ${key}`;
    if (!memory.has(at)) memory.set(at, await work());
    return memory.get(at) as T;
  };
}
