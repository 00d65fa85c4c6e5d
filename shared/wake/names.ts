/** The one Lambda behind every job's wake webhooks. No configured function can have this name. */
export const WAKER_FUNCTION = '_wake';

/** Holds what the URL of each queue begins with. A job that lacks it makes its passes at once. */
export const QUEUES_VARIABLE = 'GATEHOUSE_QUEUES';

/** Set by `dev`. The SDK's own variable would also divert a job's calls to queues of its own. */
export const QUEUES_ENDPOINT_VARIABLE = 'GATEHOUSE_QUEUES_ENDPOINT';

/** What a job's wake webhooks, their route and their log lines are named after. */
export function wakeNameOf(job: string): string {
  return `${job}-wake`;
}

/** Neither name can hold an underscore, so no two deployments' queues are named alike. */
export function queueNameOf(deployment: string, job: string): string {
  return `${deployment}_${job}.fifo`;
}
