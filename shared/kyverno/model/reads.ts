// Evaluation is synchronous, because most rules read nothing. One that needs an answer from
// outside is interrupted, and run again when the answer is there.
import { RuleError } from './result.ts';

/** Thrown to interrupt an evaluation. Only `settle` may swallow it. */
export class Pending {
  readonly answered: Promise<unknown>;

  constructor(answered: Promise<unknown>) {
    this.answered = answered;
  }
}

/** The answers that one review has had. */
export class Reads {
  #answers: Map<string, () => unknown> | undefined;

  /** The answer for `key`, or its error. Throws `Pending` until there is one. */
  get<T>(key: string, ask: () => Promise<T>): T {
    this.#answers ??= new Map();
    const answers = this.#answers;
    const known = answers.get(key);
    if (known) return known() as T;
    const pending = new Pending(
      ask().then(
        (value) => answers.set(key, () => value),
        (error: unknown) => answers.set(key, throwing(error)),
      ),
    );
    answers.set(key, throwing(pending));
    throw pending;
  }
}

const throwing = (error: unknown) => () => {
  throw error;
};

/** Reads that each wait for the one before. A path with `random()` in it would never end. */
const MOST_ROUNDS = 200;

/** Runs `work` until no read interrupts it. It gives a promise only if there was a read. */
export function settle<T>(work: () => T, round = 0): T | Promise<T> {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof Pending)) throw error;
    if (round === MOST_ROUNDS) throw new RuleError(`it needs over ${MOST_ROUNDS} reads in a row`);
    return error.answered.then(() => settle(work, round + 1));
  }
}

/**
 * Calls `visit` for each item until it returns true. Items that wait for a read wait together, so
 * that a long list is not walked once for each of them.
 */
export function visitTogether<T>(items: Iterable<T>, visit: (item: T) => boolean): void {
  const waits: Promise<unknown>[] = [];
  for (const item of items) {
    try {
      if (visit(item)) break;
    } catch (error) {
      if (error instanceof Pending) waits.push(error.answered);
      else if (waits.length > 0) break;
      else throw error;
    }
  }
  if (waits.length > 0) throw new Pending(Promise.all(waits));
}
