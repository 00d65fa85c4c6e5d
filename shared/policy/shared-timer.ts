/**
 * One timer for many waits, nearly all of which end early. Setting and clearing a timer for each
 * takes a tenth of a simple review's CPU, so this one stays set when its wait is cancelled.
 */
export class SharedTimer {
  /** Each callback, and the `performance.now()` at which it is due. */
  readonly #waits = new Map<() => void, number>();
  #timer: NodeJS.Timeout | undefined;
  #firesAt = Infinity;

  /** Calls `onDue` once, after `milliseconds`. It replaces an earlier wait of that callback. */
  set(onDue: () => void, milliseconds: number): void {
    const now = performance.now();
    const due = now + milliseconds;
    this.#waits.set(onDue, due);
    // One that is overdue is set again, in case the watchdog ended the code that was to call it.
    if (due < this.#firesAt || this.#firesAt < now) this.#fireAt(Math.min(due, this.#firesAt));
    else this.#timer?.ref();
  }

  clear(onDue: () => void): void {
    this.#waits.delete(onDue);
    if (this.#waits.size === 0) this.#timer?.unref();
  }

  #fireAt(due: number): void {
    clearTimeout(this.#timer);
    this.#firesAt = due;
    if (due === Infinity) return;
    this.#timer = setTimeout(this.#fire, Math.max(0, Math.ceil(due - performance.now())));
  }

  // The watchdog may end a callback, and drops the promise callbacks that are queued at that time.
  // So each firing makes one call, and sets the timer again before it.
  readonly #fire = () => {
    const [first, second] = [...this.#waits].sort((a, b) => a[1] - b[1]);
    const [onDue, due = Infinity] = first ?? [];
    if (!onDue || due > performance.now()) return this.#fireAt(due);
    this.#waits.delete(onDue);
    this.#fireAt(second?.[1] ?? Infinity);
    onDue();
  };
}
