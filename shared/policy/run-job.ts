import * as z from 'zod/mini';
import { createClusterClient } from '../cluster/client.ts';
import type { Transport } from '../cluster/transport.ts';
import type { Place } from '../naming/place.ts';
import type { JobContext, Log } from './context.ts';
import { startDeadline } from './deadline.ts';
import type { JobDeclaration } from './declaration.ts';
import type { ScheduledJob } from './define.ts';

export interface JobSettings {
  readonly params?: unknown;
  readonly everyMinutes?: number;
  readonly timeoutSeconds?: number;
}

/** A job with its params checked and every default filled in. */
export interface BoundJob extends Required<JobSettings> {
  readonly job: ScheduledJob;
  readonly declaration: JobDeclaration;
}

/** What every job is given, beyond what authors are promised. */
export interface BuiltInJobContext<Params> extends JobContext<Params> {
  readonly transport: Transport;
  /** Publishes counts as metrics of this cluster. */
  measure(counts: Readonly<Record<string, number>>): void;
}

interface JobSurroundings {
  readonly place: Place;
  readonly transport: Transport;
  readonly log: Log;
  readonly measure?: BuiltInJobContext<unknown>['measure'];
}

const LAMBDA_MAX_SECONDS = 900;

export function bindJob(job: ScheduledJob, settings: JobSettings = {}): BoundJob {
  const params = z.parse(job.params, settings.params ?? {});
  const declaration = job.declare(params);
  const everyMinutes = settings.everyMinutes ?? declaration.everyMinutes;
  // By default a pass ends before the next one begins.
  const timeoutSeconds =
    settings.timeoutSeconds ??
    declaration.timeoutSeconds ??
    Math.min(everyMinutes * 54, LAMBDA_MAX_SECONDS);
  return { job, params, declaration, everyMinutes, timeoutSeconds };
}

/** Runs one pass. It rejects if the job throws or runs out of time. */
export function runJob(
  { job, params, declaration, timeoutSeconds }: BoundJob,
  { place, transport, log, measure = () => {} }: JobSurroundings,
): Promise<void> {
  // Leaves time to log the failure before Lambda stops the function.
  const { signal, remainingMs, run } = startDeadline(timeoutSeconds * 950);
  const cluster = createClusterClient(transport, signal, declaration.access ?? []);
  const context = { params, place, signal, remainingMs, log, cluster, transport, measure };
  return run(() => job.run(context));
}
