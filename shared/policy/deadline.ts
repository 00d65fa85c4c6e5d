import { createContext, isContext, Script } from 'node:vm';
import { SHARE_AMONG_POLICIES } from './time-limits.ts';
import type { Watchdog } from './watchdog.ts';

export class DeadlinePassed extends Error {
  override readonly name = 'TimeoutError';
  readonly givenMs: number;

  constructor(givenMs: number) {
    super('the deadline has passed');
    this.givenMs = givenMs;
  }
}

export interface Deadline {
  /** Aborts at the deadline. */
  readonly signal: AbortSignal;
  remainingMs(): number;
  /** Runs `work`, and rejects with `DeadlinePassed` unless it finishes in time. */
  run<T>(work: () => T | Promise<T>): Promise<T>;
}

export interface DeadlineOptions {
  /** The work cannot run away, so nothing has to be able to interrupt it. */
  readonly bounded?: boolean;
  /** Without one, a busy loop is interrupted only before the work's first `await`. */
  readonly watchdog?: Watchdog;
  /**
   * Other work shares the thread, and all of it must end by this `performance.now()`. Time for
   * which the thread was busy is then made up for, as far as that allows.
   */
  readonly sharedUntil?: number;
}

/** Less than this is the ordinary cost of running, and not worth making up for. */
const NOTICEABLE_BUSY_MS = 50;

export function startDeadline(milliseconds: number, options: DeadlineOptions = {}): Deadline {
  const { bounded, watchdog, sharedUntil } = options;
  const controller = new AbortController();
  const { signal } = controller;
  const shareLeft = () => ((sharedUntil ?? Infinity) - performance.now()) * SHARE_AMONG_POLICIES;
  const givenMs = Math.max(0, Math.min(milliseconds, shareLeft()));
  let end = performance.now() + givenMs;
  /** Set once the work waits, which is when other work can hold it up. */
  let busyBefore: number | undefined;

  function remainingMs(): number {
    const now = performance.now();
    if (now >= end && busyBefore !== undefined && !signal.aborted) {
      const lost = busyMs() - busyBefore;
      busyBefore += lost;
      if (lost > NOTICEABLE_BUSY_MS) end = now + Math.min(lost, shareLeft());
    }
    return Math.max(0, end - now);
  }

  function expire(): unknown {
    controller.abort(new DeadlinePassed(givenMs));
    return signal.reason;
  }

  function begin<T>(work: () => T): T {
    const started = bounded || watchdog ? work() : interruptibly(work, remainingMs());
    if (sharedUntil !== undefined) busyBefore = busyMs();
    return started;
  }

  async function run<T>(work: () => T | Promise<T>): Promise<T> {
    let timer: NodeJS.Timeout | undefined;
    try {
      const result = await new Promise<T>((resolve, reject) => {
        const wait = () => {
          const left = remainingMs();
          // Also at the deadline: the watchdog may have to end a listener of the signal.
          timer = setTimeout(wait, Math.ceil(left));
          if (left === 0) return reject(expire());
          if (!bounded) watchdog?.allow(controller, left);
        };
        wait();
        // On a stack of its own, so that an interruption ends the work and not its callers.
        if (!signal.aborted) Promise.resolve(work).then(begin).then(resolve, reject);
      });
      if (remainingMs() === 0) throw expire();
      return result;
    } catch (error) {
      // Past the deadline, an error is only the echo of the abort.
      throw remainingMs() === 0 ? expire() : error;
    } finally {
      clearTimeout(timer);
      watchdog?.release(controller);
    }
  }

  return { signal, remainingMs, run };
}

function busyMs(): number {
  return performance.eventLoopUtilization().active;
}

const slot: { work?: () => unknown } = {};
const callWork = new Script('work()');

/** A script's timeout is safe in anyone's process, and costs a thread for each call. */
function interruptibly<T>(work: () => T, milliseconds: number): T {
  slot.work = work;
  try {
    // The extra millisecond keeps the interruption from landing just short of the deadline.
    const timeout = Math.ceil(milliseconds) + 1;
    // Otherwise a stack would start with the line that threw, which in minified code is very long.
    return callWork.runInContext(isContext(slot) ? slot : createContext(slot), {
      timeout,
      displayErrors: false,
    });
  } finally {
    slot.work = undefined;
  }
}
