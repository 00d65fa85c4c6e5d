import type { ValidateContext } from './context.ts';
import { type Decision, decide, type Violation } from './decision.ts';

type Context = ValidateContext<unknown, unknown>;

/**
 * What a policy says during one run. The functions are made here, and not where they are put on the
 * context: V8 takes `object.member = () => …` to be long-lived, and would keep each request with it
 * until a full collection.
 */
export class Findings {
  readonly #violations: Violation[] = [];
  readonly #warnings: string[] = [];
  #skipped: string | undefined;

  readonly deny: Context['deny'] = (field, message, options) => {
    this.#violations.push({ field: String(field), message: String(message), ...options });
  };

  readonly warn: Context['warn'] = (message) => {
    this.#warnings.push(String(message));
  };

  readonly skip: Context['skip'] = (reason) => {
    this.#skipped = String(reason);
  };

  toDecision(): Decision {
    const decision = decide(this.#violations.length > 0 ? 'deny' : 'allow');
    decision.violations = this.#violations;
    decision.warnings = this.#warnings;
    if (this.#skipped) decision.reason = this.#skipped;
    return decision;
  }
}
