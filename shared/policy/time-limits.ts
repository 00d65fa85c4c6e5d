// A webhook's `timeoutSeconds` holds three nested limits: policy < gateway < API server. The
// requester gets a structured answer, or else an HTTP error, and never the API server's own
// timeout, whose message shows the URL and its token.

export const DEFAULT_TIMEOUT_SECONDS = 10;

export const MAX_TIMEOUT_SECONDS = 30;

const DEFAULT_POLICY_SHARE = 0.5;
const FUNCTION_SHARE = 0.8;
const GATEWAY_SHARE = 0.9;

/** Of the time that a call has left, for a policy that is not alone in it. */
export const SHARE_AMONG_POLICIES = 0.75;
/** Of a policy's time, so that a slow secret store leaves it time to run. */
export const AUTHENTICATION_SHARE = 0.5;

/** How long one policy may take. */
export function policyLimitMs(timeoutSeconds: number, share = DEFAULT_POLICY_SHARE): number {
  return timeoutSeconds * 1000 * Math.min(share, FUNCTION_SHARE);
}

/** How long a function may take over all the policies of one call. */
export function functionLimitMs(timeoutSeconds: number): number {
  return timeoutSeconds * 1000 * FUNCTION_SHARE;
}

/** How long the gateway waits for a function. */
export function gatewayLimitMs(timeoutSeconds: number): number {
  return Math.round(timeoutSeconds * 1000 * GATEWAY_SHARE);
}

// A job has two: its pass < its Lambda's timeout, which by default ends before the next pass.

export const LAMBDA_MAX_SECONDS = 900;
const INTERVAL_SHARE = 0.9;
const PASS_SHARE = 0.95;

export function defaultJobTimeoutSeconds(everyMinutes: number): number {
  return Math.min(Math.round(everyMinutes * 60 * INTERVAL_SHARE), LAMBDA_MAX_SECONDS);
}

/** Leaves time to log the failure before Lambda stops the function. */
export function passLimitMs(timeoutSeconds: number): number {
  return timeoutSeconds * 1000 * PASS_SHARE;
}
