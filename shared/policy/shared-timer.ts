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

  readonly #fire = () => {
    const now = performance.now();
    let next = Infinity;
    for (const [onDue, due] of this.#waits) {
      if (due > now) next = Math.min(next, due);
      // Each in a timer of its own, since the watchdog may end one, and drop what is queued behind it.
      else setTimeout(() => this.#end(onDue, due));
    }
    this.#fireAt(next);
  };

  #end(onDue: () => void, due: number): void {
    if (this.#waits.get(onDue) !== due) return;
    this.clear(onDue);
    onDue();
  }
}
