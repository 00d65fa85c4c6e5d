import { describeError } from '../errors/describe.ts';
import { ownValue } from '../json/values.ts';
import { metricFields, UNKNOWN_CLUSTER } from '../telemetry/metrics.ts';
import { sortBatch } from '../wake/batch.ts';
import { gather } from '../wake/gather.ts';
import { wokenLimitsOf } from '../wake/limits.ts';
import type { WakeMessage } from '../wake/message.ts';
import { changesIn } from '../wake/notices.ts';
import { openQueue, type QueueRecord, type WakeQueue } from '../wake/queue.ts';
import { readBack } from '../wake/read-back.ts';
import { type JobEvent, jobHandler, passMaker } from './job-handler.ts';
import type { Services } from './services.ts';
import { type FunctionSettings, type HeldCode, jobIn, stackOf } from './settings.ts';

/** What Lambda sends from a queue. */
export interface QueueEvent {
  readonly Records: readonly QueueRecord[];
}

/** Names the messages that Lambda is to leave in the queue. */
export interface QueueResult {
  readonly batchItemFailures: readonly { readonly itemIdentifier: string }[];
}

const QUEUE_LIMIT = { limitMs: 3000 };

/**
 * The Lambda handler of a job that writes wake. Every pass, a scheduled one too, starts from its
 * queue, which lets out one batch of a cluster at a time.
 */
export function wokenJobHandler(
  held: HeldCode,
  settings: FunctionSettings,
  services: Services,
  queue = openQueue(stackOf(settings), settings.function),
) {
  const { deployment, function: name } = settings;
  const { transportFor, write } = services;
  if (!queue || !held.job || !transportFor) return jobHandler(held, settings, services);
  const { bound, modes } = held.job;
  const { passSeconds, visibilitySeconds } = wokenLimitsOf(bound.timeoutSeconds);
  const job = { ...held.job, bound: { ...bound, timeoutSeconds: passSeconds } };
  const makePass = passMaker({ ...held, job }, settings, services);
  const isOn = (cluster: string) => (ownValue(modes, cluster) ?? 'off') !== 'off';

  function report(cluster: string | undefined, error: string): void {
    const place = { deployment, function: name, cluster: cluster ?? UNKNOWN_CLUSTER };
    write({ event: 'wake', ...place, error, ...metricFields('WakeFailures') });
  }

  /** Whether the queue did as it was asked. */
  const tryQueue = (cluster: string, call: (queue: WakeQueue) => Promise<void>) =>
    call(queue).then(
      () => true,
      (error: unknown) => report(cluster, `the queue cannot be reached: ${describeError(error)}`),
    );
  const send = (message: WakeMessage) =>
    tryQueue(message.cluster, (open) => open.send(message, QUEUE_LIMIT));

  async function onSchedule({ cluster }: JobEvent): Promise<undefined> {
    // The schedule is the safety net, so it does not depend on the queue.
    if (isOn(cluster) && (await send({ cluster, notices: [], scheduled: true }))) return;
    await makePass(cluster);
  }

  const serve = async (cluster: string, batch: readonly WakeMessage[]) => {
    const { access = [] } = jobIn(cluster, job).declaration;
    const reach = { transport: transportFor(cluster), access };
    const { due, later, gatheredSince } = await gather(batch, (notices) =>
      readBack(notices, reach),
    );
    const isPutBack =
      later.length === 0 || (await send({ cluster, notices: [...later], gatheredSince }));
    const changes = batch.some(({ scheduled }) => scheduled)
      ? undefined
      : changesIn(isPutBack ? due : [...due, ...later]);
    // A failed pass has been logged. Trying it again would hold up the cluster's next ones.
    if (changes?.length !== 0) await makePass(cluster, changes).catch(() => {});
  };

  async function onMessages({ Records }: QueueEvent): Promise<QueueResult> {
    const { messages, others, dropped } = sortBatch(Records, visibilitySeconds);
    const cluster = messages[0]?.cluster;
    if (dropped > 0)
      report(undefined, `${dropped} messages were dropped, as unreadable or after two attempts`);
    const releasing =
      others.length > 0 && tryQueue(UNKNOWN_CLUSTER, (open) => open.release(others, QUEUE_LIMIT));
    if (cluster !== undefined && isOn(cluster)) await serve(cluster, messages);
    // Kept without being released, they would hold up their clusters until they are visible again.
    const kept = (await releasing) ? others : [];
    return { batchItemFailures: kept.map(({ messageId }) => ({ itemIdentifier: messageId })) };
  }

  return (event: JobEvent | QueueEvent) =>
    'Records' in event ? onMessages(event) : onSchedule(event);
}
