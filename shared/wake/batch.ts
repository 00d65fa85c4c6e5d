import { parseMessage, type WakeMessage } from './message.ts';
import type { QueueRecord } from './queue.ts';

/** A message comes back one invisibility after each call that died, so this allows two attempts. */
const ABANDONED_AFTER_INVISIBILITIES = 1.5;

/** One call's messages, sorted out. */
export interface Batch {
  /** Those of one cluster: a pass may need all of a call's time and memory. */
  readonly messages: readonly WakeMessage[];
  /** Those of the other clusters. */
  readonly others: readonly QueueRecord[];
  /** How many are unreadable, or have outlived their attempts and would hold up the rest. */
  readonly dropped: number;
}

/** The cluster that has waited longest is served, so none is passed over for good. */
export function sortBatch(records: readonly QueueRecord[], visibilitySeconds: number): Batch {
  const now = Date.now();
  const patienceMs = visibilitySeconds * 1000 * ABANDONED_AFTER_INVISIBILITIES;
  const live = records.flatMap((record) => {
    const message = parseMessage(record.body);
    const takenAt = Number(record.attributes?.ApproximateFirstReceiveTimestamp) || now;
    return message && now - takenAt < patienceMs ? { record, message, takenAt } : [];
  });
  const [first] = live.toSorted((left, right) => left.takenAt - right.takenAt);
  const isServed = ({ message }: (typeof live)[number]) =>
    message.cluster === first?.message.cluster;
  return {
    messages: live.filter(isServed).map(({ message }) => message),
    others: live.filter((one) => !isServed(one)).map(({ record }) => record),
    dropped: records.length - live.length,
  };
}
