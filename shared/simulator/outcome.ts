import { failurePolicyIn } from '../policy/bind.ts';
import type { Decision } from '../policy/decision.ts';
import type { Hook } from './hook.ts';

export const VERDICTS = ['deny', 'warn', 'skip', 'pass'] as const;
export type ReportedVerdict = (typeof VERDICTS)[number];

/** What one policy says of one object. */
export interface Outcome {
  readonly function: string;
  readonly verdict: ReportedVerdict;
  readonly violations: readonly { readonly field: string; readonly message: string }[];
  readonly warnings?: readonly string[];
  /** A mutator's edits, without their values: `add /metadata/labels/team`. */
  readonly changes?: readonly string[];
  /** Why the verdict is `skip`. */
  readonly reason?: string;
  /** Why the policy gave no answer: it could not be run here, threw, or waited in vain. */
  readonly unanswered?: 'not-run' | 'crash' | 'outage';
  /** With no answer, its webhook would refuse the request. */
  readonly failsClosed?: boolean;
}

export function unanswered(hook: Hook, cause: Outcome['unanswered'], reason: string): Outcome {
  const failsClosed = failurePolicyIn(hook.mode, hook.bound) === 'Fail';
  const common = { function: hook.name, unanswered: cause, failsClosed };
  // A crash comes from the object, so the webhook would crash too. An outage says nothing of it.
  return cause === 'crash' && failsClosed
    ? { ...common, verdict: 'deny', violations: [{ field: '', message: reason }] }
    : { ...common, verdict: 'skip', violations: [], reason };
}

export function outcomeOf(hook: Hook, decision: Decision): Outcome {
  const { verdict, failure, patch, reason = '' } = decision;
  if (failure) {
    const detail = failure.detail.replace(/\n\s+at .*/g, '').replaceAll('\n', ' ');
    const cause = failure.code === 503 ? 'outage' : 'crash';
    return unanswered(hook, cause, `the policy failed: ${detail}`);
  }
  if (verdict === 'skip') return unanswered(hook, 'not-run', reason);
  const violations = decision.violations.map(({ field, message }) => ({ field, message }));
  // Under `warn`, the warnings begin with a copy of each violation.
  const warnings = decision.warnings.slice(verdict === 'warn' ? violations.length : 0);
  const objects = violations.length + warnings.length > 0 ? 'warn' : 'pass';
  return {
    function: hook.name,
    verdict: verdict === 'deny' ? 'deny' : objects,
    violations,
    ...(warnings.length > 0 && { warnings }),
    ...(patch.length > 0 && { changes: patch.map(({ op, path }) => `${op} ${path}`) }),
  };
}
