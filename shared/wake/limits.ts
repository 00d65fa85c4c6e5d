import { LAMBDA_MAX_SECONDS } from '../policy/time-limits.ts';

/** Of a wake webhook. It leaves room for a cold start, and is the most that a write can wait. */
export const WAKE_TIMEOUT_SECONDS = 3;

/** The most messages that Lambda takes from a FIFO queue for one call. */
export const BATCH_SIZE = 10;

/** For all that a woken job's function does before a pass: it waits, reads back and sends. */
const PREPARATION_SECONDS = 10;
/** Lambda does not count a cold start against the timeout, and gives it ten seconds. */
const VISIBILITY_MARGIN_SECONDS = 15;

/** Three nested limits, from a job's `timeoutSeconds`: pass < function < a message's invisibility. */
export function wokenLimitsOf(timeoutSeconds: number) {
  const functionSeconds = Math.min(timeoutSeconds + PREPARATION_SECONDS, LAMBDA_MAX_SECONDS);
  return {
    passSeconds: functionSeconds - PREPARATION_SECONDS,
    functionSeconds,
    visibilitySeconds: functionSeconds + VISIBILITY_MARGIN_SECONDS,
  };
}
