// A FIFO queue gives ten messages at a time, and has no window in which to collect more. So a job
// merges what it is given and puts that at the back of the queue, where it meets what has come
// since. When it comes round alone, the burst is over. All state is in the messages.
import { BATCH_SIZE } from './limits.ts';
import type { Notice, WakeMessage } from './message.ts';
import { mergeNotices } from './notices.ts';

/** The silence that ends a gathering. One of several writes is more likely to go on. */
const QUIET_MS = 500;
const QUIET_IN_BURST_MS = 1000;
const BURST_NOTICES = 4;
/** How long further writes, and writes that are not stored yet, can put a pass off. */
export const GATHER_MS = 4000;
/** The same for a backlog, which is merged first because each batch of it would be a pass. */
const BACKLOG_MS = 20_000;
/** Outlasts another webhook that uses all of the default timeout. */
export const STORE_WAIT_MS = 12_000;

/** What to do with one cluster's batch. */
export interface Turn {
  /** What a pass is made for now. There is none if this is empty, unless the schedule asks. */
  readonly due: readonly Notice[];
  /** What goes back into the queue. */
  readonly later: readonly Notice[];
  readonly gatheredSince: number;
}

/** Waits where that can save a pass, for a second at most. */
export async function gather(
  batch: readonly WakeMessage[],
  readBack: (notices: readonly Notice[]) => Promise<Notice[]>,
): Promise<Turn> {
  const now = Date.now();
  const merged = mergeNotices(batch.flatMap(({ notices }) => notices));
  const gatheredSince = Math.min(...batch.map((message) => message.gatheredSince ?? now));
  const putOff = (later: readonly Notice[]) => ({ due: [], later, gatheredSince });
  const isScheduled = batch.some(({ scheduled }) => scheduled);
  const mayWait = (limitMs: number) => !isScheduled && now - gatheredSince < limitMs;

  if (batch.length >= BATCH_SIZE && mayWait(BACKLOG_MS)) return putOff(merged);
  const cameRoundAlone = batch.length === 1 && batch[0]?.gatheredSince !== undefined;
  if (!cameRoundAlone && mayWait(GATHER_MS)) {
    await sleep(untilQuiet(merged, now));
    return putOff(merged);
  }

  const notices = await readBack(merged);
  const isDue = ({ at, stored }: Notice) => stored || Date.now() >= at + STORE_WAIT_MS;
  const due = notices.filter(isDue);
  const later = notices.filter((notice) => !due.includes(notice));
  const isWorthWaiting = later.some(({ again }) => !again) && mayWait(GATHER_MS);
  if (isScheduled || (due.length > 0 && !isWorthWaiting))
    return { due, later: [...later, ...secondLookAfter(due)], gatheredSince: Date.now() };
  await sleep(QUIET_MS);
  return putOff(notices);
}

/** Writes that have no names cannot be read back, so the whole wait ends in one more pass. */
function secondLookAfter(due: readonly Notice[]): Notice[] {
  const at = due.findLast(({ write }) => !write)?.at;
  return at !== undefined && Date.now() < at + STORE_WAIT_MS ? [{ at, again: true }] : [];
}

function sleep(milliseconds: number): Promise<void> {
  return new Promise((done) => setTimeout(done, milliseconds));
}

function untilQuiet(notices: readonly Notice[], now: number): number {
  const isBurst = notices.length >= BURST_NOTICES || notices.some(({ write }) => !write);
  const quietMs = isBurst ? QUIET_IN_BURST_MS : QUIET_MS;
  const lastAt = Math.min(notices.at(-1)?.at ?? 0, now);
  return Math.max(0, lastAt + quietMs - now);
}
