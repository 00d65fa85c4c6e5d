import type { Verdict } from '../policy/decision.ts';

export const METRIC_NAMESPACE = 'Gatehouse';

/** Stands for any name that is not in the config. */
export const UNKNOWN_CLUSTER = '_unknown';
/** The same, where an API server is calling, whose cluster is then locked out. */
export const REMOVED_CLUSTER = '_removed';

export const METRIC_OF_VERDICT = {
  allow: 'Allowed',
  skip: 'Allowed',
  deny: 'Denied',
  warn: 'Warned',
  audit: 'Audited',
  exempt: 'Exempted',
  error: 'Errors',
  timeout: 'Timeouts',
} as const satisfies Record<Verdict, string>;

export type Counter =
  | (typeof METRIC_OF_VERDICT)[Verdict]
  | 'RefusedCallers'
  | 'BadRequests'
  | 'SecretStoreFailures'
  | 'StaleWebhookCalls'
  | 'JobRuns'
  | 'JobFailures'
  | 'Wakes'
  | 'WakeFailures';

// Every value comes from the config, and functions and clusters are never crossed, so the number
// of billed metrics grows with their sum and not their product.
const DIMENSIONS = [['deployment'], ['deployment', 'function'], ['deployment', 'cluster']];

/** The fields that make a log line count as metrics, in CloudWatch's embedded metric format. */
export function metricFields(
  counter: Counter,
  { timed = false, byKind = false } = {},
): Record<string, unknown> {
  const Dimensions = byKind ? [...DIMENSIONS, ['deployment', 'function', 'kind']] : DIMENSIONS;
  const Metrics = [{ Name: counter as string, Unit: 'Count' }];
  if (timed) Metrics.push({ Name: 'durationMs', Unit: 'Milliseconds' });
  return {
    [counter]: 1,
    _aws: {
      Timestamp: Date.now(),
      CloudWatchMetrics: [{ Namespace: METRIC_NAMESPACE, Dimensions, Metrics }],
    },
  };
}
