import { createContext, isContext, Script } from 'node:vm';
import { type Eventual, isThenable } from './eventual.ts';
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
  run<T>(work: () => Eventual<T>): Promise<T>;
  /** The same, but bounded work that does not wait returns or throws at once. */
  start<T>(work: () => Eventual<T>): Eventual<T>;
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
  return new RunningDeadline(milliseconds, options);
}

class RunningDeadline implements Deadline {
  readonly #options: DeadlineOptions;
  readonly #givenMs: number;
  #controller: AbortController | undefined;
  #end: number;
  #expired: DeadlinePassed | undefined;
  /** Set once the work waits, which is when other work can hold it up. */
  #busyBefore: number | undefined;

  constructor(milliseconds: number, options: DeadlineOptions) {
    const now = performance.now();
    this.#options = options;
    this.#givenMs = Math.max(0, Math.min(milliseconds, this.#shareLeft(now)));
    this.#end = now + this.#givenMs;
  }

  /** Made when it is first read, since it costs more than a simple policy. */
  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    if (this.#expired) this.#controller.abort(this.#expired);
    return this.#controller.signal;
  }

  readonly remainingMs = (): number => {
    const now = performance.now();
    if (now >= this.#end && this.#busyBefore !== undefined && !this.#expired) {
      const lost = busyMs() - this.#busyBefore;
      this.#busyBefore += lost;
      if (lost > NOTICEABLE_BUSY_MS) this.#end = now + Math.min(lost, this.#shareLeft(now));
    }
    return Math.max(0, this.#end - now);
  };

  readonly run = async <T>(work: () => Eventual<T>): Promise<T> => await this.start(work);

  start<T>(work: () => Eventual<T>): Eventual<T> {
    if (!this.#options.bounded) return this.#race(work, this.#options.watchdog);
    if (this.#givenMs === 0 || this.#expired) throw this.#expire();
    let started: Eventual<T>;
    try {
      started = work();
    } catch (error) {
      throw this.#causeOf(error);
    }
    // Bounded work needs a timer only if it waits.
    if (!isThenable(started)) return this.#ifInTime(started);
    // Now, since other bounded work may hold the thread before any promise callback runs.
    this.#startWaiting();
    // The race may be lost before it listens.
    started.then(undefined, () => {});
    return this.#race(() => started);
  }

  async #race<T>(work: () => Eventual<T>, watchdog?: Watchdog): Promise<T> {
    const { bounded } = this.#options;
    const begin = () => {
      const started = bounded || watchdog ? work() : interruptibly(work, this.remainingMs());
      if (!bounded && isThenable(started)) this.#startWaiting();
      return started;
    };
    let timer: NodeJS.Timeout | undefined;
    let wait = () => {};
    try {
      const result = await new Promise<T>((resolve, reject) => {
        wait = () => {
          const left = this.remainingMs();
          // Also at the deadline: the watchdog may have to end a listener of the signal.
          if (watchdog) watchdog.allow(wait, left);
          else timer = setTimeout(wait, Math.ceil(left));
          if (left === 0) reject(this.#expire());
        };
        wait();
        // On a stack of its own, so that an interruption ends the work and not its callers. It also
        // drops what is queued behind the work, so a caller must `await` this race: to return it from
        // a `then` callback or an async function is to queue the link to it.
        if (!this.#expired) Promise.resolve().then(begin).then(resolve, reject);
      });
      return this.#ifInTime(result);
    } catch (error) {
      throw this.#causeOf(error);
    } finally {
      clearTimeout(timer);
      watchdog?.release(wait);
    }
  }

  #ifInTime<T>(result: T): T {
    if (this.remainingMs() === 0) throw this.#expire();
    return result;
  }

  /** Past the deadline, an error is only the echo of the abort. */
  #causeOf(error: unknown): unknown {
    return this.remainingMs() === 0 ? this.#expire() : error;
  }

  #startWaiting(): void {
    if (this.#options.sharedUntil !== undefined) this.#busyBefore = busyMs();
  }

  #shareLeft(now: number): number {
    return ((this.#options.sharedUntil ?? Infinity) - now) * SHARE_AMONG_POLICIES;
  }

  #expire(): DeadlinePassed {
    this.#expired ??= new DeadlinePassed(this.#givenMs);
    this.#controller?.abort(this.#expired);
    return this.#expired;
  }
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
