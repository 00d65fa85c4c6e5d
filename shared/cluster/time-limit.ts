import { setMaxListeners } from 'node:events';

/**
 * Runs `work` with a signal that follows `outer`, and rejects after `limitMs` even if the work
 * ignores it. Not `AbortSignal.any`: Node may collect a timeout signal that only it refers to,
 * which then never fires.
 */
export async function withinLimit<T>(
  limitMs: number,
  outer: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const controller = new AbortController();
  const follow = () => controller.abort(outer?.reason);
  if (outer?.aborted) follow();
  // Many calls at once may share one signal, and Node takes more than ten for a leak.
  if (outer) setMaxListeners(Number.POSITIVE_INFINITY, outer);
  outer?.addEventListener('abort', follow);
  let timer: NodeJS.Timeout | undefined;
  try {
    return await new Promise<T>((resolve, reject) => {
      timer = setTimeout(() => {
        const error = new Error(`gave up after ${limitMs / 1000} s`);
        reject(Object.assign(error, { code: 'ETIMEDOUT' }));
        controller.abort(error);
      }, limitMs);
      work(controller.signal).then(resolve, reject);
    });
  } finally {
    clearTimeout(timer);
    outer?.removeEventListener('abort', follow);
  }
}
