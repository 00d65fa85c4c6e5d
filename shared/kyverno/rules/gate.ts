// All that stands between a request and a rule's body.
import { compileConditions, type Holds } from '../conditions/conditions.ts';
import { compileContext } from '../context/context.ts';
import { compileMatch } from '../match/match.ts';
import type { Extensions } from '../model/extensions.ts';
import type { Exception, LoadedPolicy, Rule } from '../model/policy.ts';
import { type Outcome, RuleError } from '../model/result.ts';
import type { Review } from '../model/review.ts';
import { matchesAny } from '../values/wildcard.ts';
import { scopeOf } from '../variables/request-scope.ts';
import type { Scope } from '../variables/scope.ts';

export interface Admitted {
  /** With the rule's context. */
  readonly scope: Scope;
  /** Those that apply, and excuse only some controls of `podSecurity`. */
  readonly exceptions: readonly Exception[];
}

export const UNMET: Outcome = { status: 'skip', message: 'preconditions not met' };

/**
 * `match` and `exclude`, the context, preconditions and exceptions. It gives nothing if the rule does
 * not match, and an `Outcome` if it is skipped. Call it within `settle`, since it may read.
 */
export function compileGate(
  policy: LoadedPolicy,
  rule: Rule,
  extensions: Extensions = {},
): (review: Review) => Admitted | Outcome | undefined {
  const matches = compileMatch(rule, { namespace: policy.namespace });
  const withContext = compileContext(rule.context, extensions);
  const applies = compileConditions(rule.preconditions);
  const candidates = policy.exceptions
    .filter(({ ruleNames }) => matchesAny(ruleNames, rule.name))
    .map((exception) => ({
      exception,
      covers: compileMatch(exception, { isException: true }),
      holds: compileConditions(exception.conditions),
    }));
  return (review) => {
    if (!matches(review)) return undefined;
    const scope = withContext(scopeOf(review, rule));
    if (candidates.length === 0) return applies(scope) ? { scope, exceptions: [] } : UNMET;
    const exceptions = candidates
      .filter(({ covers, holds }) => covers(review) && isKnownToHold(holds, scope))
      .map(({ exception }) => exception);
    const whole = exceptions.find(
      ({ podSecurity }) => !podSecurity?.length || !rule.validate?.podSecurity,
    );
    if (whole)
      return { status: 'skip', message: `rule is skipped due to policy exception ${whole.name}` };
    return applies(scope) ? { scope, exceptions } : UNMET;
  };
}

/** An exception that asks for a label is not about the objects that lack it. The rule judges those. */
function isKnownToHold(holds: Holds, scope: Scope): boolean {
  try {
    return holds(scope);
  } catch (error) {
    if (error instanceof RuleError) return false;
    throw error;
  }
}
