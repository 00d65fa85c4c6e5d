import type { Write } from './message.ts';
import type { WakeQueue } from './queue.ts';

const WINDOW_MS = 10_000;
/** By one instance, in one window. A job empties its queue ten messages at a time, and no faster. */
export const MOST_NAMED = 50;
/** All unnamed writes of one slot are one message, however many instances see them. */
const SLOT_MS = 1000;

const SEND_LIMIT_MS = 1500;
/** For a window after a failure, since every write waits for a queue that does not answer. */
const DOUBTFUL_SEND_LIMIT_MS = 200;

/** Tells a job of one cluster's writes. A flood of them, even of denied ones, stays a trickle. */
export function announcerFor(queue: WakeQueue, cluster: string): (write: Write) => Promise<void> {
  let window = { endsAt: 0, named: 0 };
  let sentSlot: number | undefined;
  /** Set while some write has gone untold, so that the job has to look at everything. */
  let doubtedUntil: number | undefined;

  async function send(write: Write, at: number, limitMs: number): Promise<void> {
    if (at >= window.endsAt) window = { endsAt: at + WINDOW_MS, named: 0 };
    if (doubtedUntil === undefined && window.named++ < MOST_NAMED)
      return queue.send({ cluster, notices: [{ at, write }] }, { limitMs });
    const slot = (Math.floor(at / SLOT_MS) + 1) * SLOT_MS;
    if (slot === sentSlot) return;
    await queue.send({ cluster, notices: [{ at: slot }] }, { limitMs, sameAs: String(slot) });
    sentSlot = slot;
  }

  return async (write) => {
    const now = Date.now();
    const isDoubtful = now < (doubtedUntil ?? 0);
    try {
      await send(write, now, isDoubtful ? DOUBTFUL_SEND_LIMIT_MS : SEND_LIMIT_MS);
      doubtedUntil = undefined;
    } catch (error) {
      // The doubt is not renewed meanwhile, so a queue that is only slow gets its full time again.
      if (!isDoubtful) doubtedUntil = now + WINDOW_MS;
      throw error;
    }
  };
}
