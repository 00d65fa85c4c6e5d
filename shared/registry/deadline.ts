import { setMaxListeners } from 'node:events';

const TIME_TO_ANSWER_MS = 200;

/**
 * A signal for one review's registry calls. It aborts just before the policy's deadline, so that
 * the requester is told which registry did not answer.
 */
export function registrySignal(context: { remainingMs(): number }): AbortSignal {
  const left = context.remainingMs();
  const signal = AbortSignal.timeout(Math.ceil(Math.max(left - TIME_TO_ANSWER_MS, left / 2, 0)));
  // Each call in flight listens to it.
  setMaxListeners(0, signal);
  return signal;
}
