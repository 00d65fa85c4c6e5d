// Transports for a run that judges many objects, and would make the same calls for each.
import { type ApiResponse, TOO_LARGE, type Transport } from './transport.ts';

const MAX_REMEMBERED_BYTES = 32_000_000;
/** Well inside the five minutes for which the token of a list's next page is good. */
const MAX_AGE_MS = 30_000;

/** A policy that reads one ConfigMap would otherwise ask for it once for each Pod. */
export function remembering(transport: Transport): Transport {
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
    if ([200, 404, TOO_LARGE].includes(answer.status)) {
      answers.set(key, answer);
      bytes += key.length + answer.body.length;
    }
    return answer;
  };
}

/**
 * Each object would otherwise wait out a deadline of its own for a cluster that has stopped
 * answering. After a call without an answer, a small one asks whether the server is there at all.
 * If it is not, calls fail at once for a while.
 */
export function sparingTheSilent(transport: Transport, run: AbortSignal): Transport {
  let probe: Promise<unknown> | undefined;
  let doubted = false;
  let silentUntil = Number.POSITIVE_INFINITY;
  return async (call, signal) => {
    if (Date.now() > silentUntil) {
      probe = undefined;
      silentUntil = Number.POSITIVE_INFINITY;
    }
    if (doubted) {
      probe ??= transport({ method: 'GET', path: '/version', repeatable: true }, run).then(
        () => {
          doubted = false;
          probe = undefined;
        },
        (error: unknown) => {
          silentUntil = Date.now() + MAX_AGE_MS;
          throw error;
        },
      );
      await probe;
    }
    return transport(call, signal).catch((error: unknown) => {
      doubted = true;
      throw error;
    });
  };
}
