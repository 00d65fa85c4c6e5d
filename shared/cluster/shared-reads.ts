import type { ApiResponse, Transport } from './transport.ts';

const readsOf = new WeakMap<object, Map<string, Promise<ApiResponse>>>();

/** A transport that makes each read once for all who give the same `occasion`, such as one review. */
export function sharedWithin(occasion: object, transport: Transport): Transport {
  const reads = readsOf.get(occasion) ?? new Map<string, Promise<ApiResponse>>();
  readsOf.set(occasion, reads);
  return (call, signal) => {
    // The later pages of a list are left to go, so that a list still has one page in memory.
    if (call.method !== 'GET' || call.path.includes('continue=')) return transport(call, signal);
    const key = `${call.headers?.accept} ${call.path}`;
    const read = reads.get(key) ?? transport(call, signal);
    reads.set(key, read);
    return read;
  };
}
