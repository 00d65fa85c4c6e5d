import { LimitExceeded } from './errors.ts';

/** The API server's limits, in its units: about one for a step, or for ten characters. */
export const EXPRESSION_BUDGET = 1_000_000;
export const POLICY_BUDGET = 10_000_000;
export const MATCH_CONDITIONS_BUDGET = 2_500_000;

const MOST_LOOKUPS = 100;

type Answer = { readonly value: unknown } | { readonly error: unknown };

/** Unwinds an evaluation as far as `settle`. */
class Pending extends Error {
  constructor(readonly answer: () => Promise<void>) {
    super('an expression needs a lookup, so it must be evaluated inside `run.settle`');
  }
}

/** What one policy's expressions share on one request: a budget, and the answers of lookups. */
export class Run {
  /** What the expression under evaluation may still spend. */
  private allowance = EXPRESSION_BUDGET;
  /** The rest of the budget. It is negative if the budget ends before the allowance does. */
  private reserve: number;
  private repeatedWork = 0;
  private answers?: Map<string, Answer>;

  constructor(budget = POLICY_BUDGET) {
    this.reserve = budget - this.allowance;
  }

  get remaining(): number {
    return this.reserve + this.allowance;
  }

  /** A function calls this before it does work that grows with its arguments. */
  charge(cost: number): void {
    this.allowance -= cost;
    if (this.allowance >= 0 && this.allowance + this.reserve >= 0) return;
    throw new LimitExceeded(
      this.allowance < 0
        ? 'operation cancelled: actual cost limit exceeded'
        : 'validation failed due to running out of cost budget, no further validation rules will be run',
    );
  }

  /** Gives one expression an allowance of its own, also if another one is waiting for its value. */
  metered<T>(evaluate: () => T): T {
    const outer = this.allowance;
    this.allow(EXPRESSION_BUDGET);
    try {
      return evaluate();
    } catch (error) {
      throw error instanceof RangeError ? new LimitExceeded('a value is too large or deep') : error;
    } finally {
      this.allow(outer);
    }
  }

  /**
   * What `fetch` gives, which is called once for each `key`. What it rejects with is thrown as it
   * is: an `EvaluationError` is an error of CEL, and anything else ends the evaluation.
   */
  lookup<T>(key: string, fetch: () => Promise<T>): T {
    this.answers ??= new Map();
    const { answers } = this;
    const known = answers.get(key);
    if (known && 'error' in known) throw known.error;
    if (known) return known.value as T;
    if (answers.size >= MOST_LOOKUPS) {
      throw new LimitExceeded(`a policy may make ${MOST_LOOKUPS} lookups for one request`);
    }
    throw new Pending(async () => {
      try {
        answers.set(key, { value: await fetch() });
      } catch (error) {
        answers.set(key, { error });
      }
    });
  }

  /**
   * Calls `block`, and again after each lookup that it needs; without one, there is no promise.
   * `block` must be safe to repeat, and must rethrow whatever is not an `EvaluationError`.
   */
  settle<T>(block: () => T): T | Promise<T> {
    const before = this.remaining;
    try {
      return block();
    } catch (error) {
      if (!(error instanceof Pending)) throw error;
      // An abandoned attempt is refunded, so that a lookup does not change what fits the budget.
      this.repeatedWork += before - this.remaining;
      this.reserve = before - this.allowance;
      if (this.repeatedWork > 2 * POLICY_BUDGET) {
        throw new LimitExceeded('operation cancelled: too much work between lookups');
      }
      return error.answer().then(() => this.settle(block));
    }
  }

  private allow(allowance: number): void {
    this.reserve = this.remaining - allowance;
    this.allowance = allowance;
  }
}
