import type { LoadedPolicy, NamedExpression, Rule } from './policy.ts';
import type { Outcome } from './result.ts';
import type { Review } from './review.ts';

/** What is large, and so is only in the functions whose policies use it. */
export interface Extensions {
  readonly cel?: {
    conditions(conditions: readonly NamedExpression[]): (review: Review) => boolean;
    validation(rule: Rule, policy: LoadedPolicy): (review: Review) => Outcome;
  };
  /** What an `imageRegistry` entry gives. */
  imageData?(reference: string, review: Review): Promise<unknown>;
}
