import { describeError } from '../errors/describe.ts';
import { ownValue } from '../json/values.ts';
import type { Change } from '../policy/change.ts';
import { runJob } from '../policy/run-job.ts';
import { authorLog } from '../telemetry/log.ts';
import { METRIC_NAMESPACE, metricFields } from '../telemetry/metrics.ts';
import type { Services } from './services.ts';
import { type FunctionSettings, type HeldCode, jobIn } from './settings.ts';

/** What a job's schedule sends. */
export interface JobEvent {
  readonly cluster: string;
}

/** The Lambda handler of one scheduled job. It makes one pass over one cluster. */
export function jobHandler(held: HeldCode, settings: FunctionSettings, services: Services) {
  const makePass = passMaker(held, settings, services);
  return ({ cluster }: JobEvent) => makePass(cluster);
}

/** A function that makes one pass, logs how it went, and rejects if it failed. */
export function passMaker(
  { job }: HeldCode,
  settings: FunctionSettings,
  { transportFor, write, watchdog, meetsConditions }: Services,
) {
  if (!job || !transportFor) throw new Error(`${settings.function} was not built as a job`);
  return async (cluster: string, changes?: readonly Change[]): Promise<void> => {
    const mode = ownValue(job.modes, cluster);
    if (!mode) throw new Error('the event names no known cluster');
    const place = { deployment: settings.deployment, function: settings.function, cluster };
    if (mode === 'off') return write({ event: 'job', ...place, skipped: 'the mode is off' });
    const started = Date.now();
    const line = () => ({
      event: 'job',
      ...place,
      changes: changes?.length,
      durationMs: Date.now() - started,
    });
    try {
      await runJob(
        { ...jobIn(cluster, job), timeoutSeconds: job.bound.timeoutSeconds },
        {
          place,
          changes,
          watchdog,
          meetsConditions,
          transport: transportFor(cluster),
          log: authorLog(write, place),
          measure: (counts) => write({ event: 'metrics', ...place, ...countFields(counts) }),
        },
      );
      write({ ...line(), succeeded: true, ...metricFields('JobRuns') });
    } catch (error) {
      write({
        ...line(),
        succeeded: false,
        error: describeError(error, { stack: true }),
        ...metricFields('JobFailures'),
      });
      // Lambda logs every property of what is thrown, and an SDK's errors hold their request.
      throw new Error(describeError(error));
    }
  };
}

/** These are levels and not events, so they are kept apart by job and cluster and never summed. */
function countFields(counts: Readonly<Record<string, number>>) {
  const Metrics = Object.keys(counts).map((Name) => ({ Name, Unit: 'Count' }));
  const Dimensions = [['deployment', 'function', 'cluster']];
  const CloudWatchMetrics = [{ Namespace: METRIC_NAMESPACE, Dimensions, Metrics }];
  return { ...counts, _aws: { Timestamp: Date.now(), CloudWatchMetrics } };
}
