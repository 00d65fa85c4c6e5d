import { type Eventual, isThenable } from '../policy/eventual.ts';

/**
 * The watchdog drops every promise callback that is queued behind the code that it ends. So a
 * validator that it may end starts when no other has one queued: once those before it have all
 * answered, or else in a new turn of the event loop, which costs more.
 */
export class Turns {
  #unanswered = 0;
  #isTurnComing = false;
  #wake = () => {};

  get isClear(): boolean {
    return this.#unanswered === 0;
  }

  count<T>(answer: Eventual<T>): Eventual<T> {
    if (!isThenable(answer)) return answer;
    this.#unanswered++;
    answer.then(this.#onAnswer, this.#onAnswer);
    return answer;
  }

  /** Resolves when the next validator may start. */
  next(): Promise<void> {
    if (!this.#isTurnComing) setImmediate(this.#onTurn);
    this.#isTurnComing = true;
    return new Promise((resolve) => {
      this.#wake = resolve;
    });
  }

  readonly #onAnswer = () => {
    if (--this.#unanswered === 0) this.#wake();
  };

  readonly #onTurn = () => {
    this.#isTurnComing = false;
    this.#wake();
  };
}
