import { describeError } from '../errors/describe.ts';
import type { Place } from '../naming/place.ts';
import { functionLimitMs } from '../policy/time-limits.ts';
import type { AdmissionRequest } from '../review/request.ts';
import { metricFields } from '../telemetry/metrics.ts';
import { type WokenJob, writeIn } from '../wake/admitted.ts';
import { announcerFor } from '../wake/announce.ts';
import { WAKE_TIMEOUT_SECONDS } from '../wake/limits.ts';
import { QUEUES_VARIABLE, wakeNameOf } from '../wake/names.ts';
import { openQueue } from '../wake/queue.ts';
import { appHandler } from './app.ts';
import type { Services } from './services.ts';
import { type FunctionSettings, type HeldCode, stackOf } from './settings.ts';

const PROBE_LIMIT_MS = 1500;

/** The Lambda handler of every wake webhook. It tells a job's queue of a write, and always allows. */
export function wakerHandler(_held: HeldCode, settings: FunctionSettings, services: Services) {
  const { woken = [] } = settings;
  const routes = new Map(woken.map((job) => [wakeNameOf(job.name), routeOf(job, settings)]));

  return appHandler({
    ...services,
    settings,
    limitMs: (name) => (routes.has(name) ? functionLimitMs(WAKE_TIMEOUT_SECONDS) : undefined),
    async judge(request, { place, calledFunction }) {
      const { uid, operation, userInfo } = request;
      const outcome = await routes.get(calledFunction)?.wake(request, place);
      const source = { ...place, function: calledFunction, uid, user: userInfo.username };
      services.write({ event: 'wake', ...source, operation, ...outcome });
      return { decisions: [], patch: [] };
    },
    async probe(wanted, { place, calledFunction }) {
      const route = wanted === 'access' ? routes.get(calledFunction) : undefined;
      return { function: calledFunction, queueProblem: await route?.tryQueue(place) };
    },
  });
}

function routeOf(job: WokenJob, settings: FunctionSettings) {
  const queue = openQueue(stackOf(settings), job.name);
  if (!queue) throw new Error(`${QUEUES_VARIABLE} is not set`);
  const announcers = new Map(job.clusters.map((name) => [name, announcerFor(queue, name)]));
  return {
    /** Resolves to what the log says of it. */
    async wake(request: AdmissionRequest, { cluster }: Place): Promise<object> {
      const announce = announcers.get(cluster);
      if (!announce) return { skipped: 'the mode is off' };
      const { write, reason } = writeIn(request, job, settings.deployment);
      if (!write) return { skipped: reason };
      const subject = { kind: write.kind, namespace: write.namespace, name: write.name };
      return announce(write).then(
        () => ({ ...subject, ...metricFields('Wakes') }),
        (error) => ({ ...subject, error: describeError(error), ...metricFields('WakeFailures') }),
      );
    },
    /** A message with no notice starts no pass. */
    tryQueue: ({ cluster }: Place) =>
      queue.send({ cluster, notices: [] }, { limitMs: PROBE_LIMIT_MS }).then(
        () => undefined,
        (error) => describeError(error),
      ),
  };
}
