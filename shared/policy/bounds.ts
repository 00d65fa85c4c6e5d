// Objects decide how much a policy has to say. A reply that outgrows the gateway is a failed call,
// which under `Ignore` admits the very object that was refused.
import { copyOf, type Decision, type Violation } from './decision.ts';
import type { Redactor } from './redact.ts';

export const MOST_ITEMS = 100;
export const LONGEST_TEXT = 1024;
const LONGEST_DETAIL = 4096;

/** Cuts the middle, since a message ends with its remedy. */
export function shortened(text: string, length = LONGEST_TEXT): string {
  if (text.length <= length) return text;
  const tail = Math.floor(length / 3);
  return `${text.slice(0, length - tail - 1)}…${text.slice(-tail)}`;
}

export function countOf(violations: readonly Pick<Violation, 'standsFor'>[]): number {
  return violations.reduce((sum, { standsFor = 1 }) => sum + standsFor, 0);
}

/** At most `most`, of which the last counts the rest. */
export function firstViolations(violations: Violation[], most = MOST_ITEMS): Violation[] {
  if (violations.length <= most) return violations;
  const standsFor = countOf(violations.slice(most - 1));
  const rest = { field: '', message: `and ${standsFor} more violations`, standsFor };
  return [...violations.slice(0, most - 1), rest];
}

/** A decision within the bounds. Secrets are blanked before a cut could split one. */
export function withinBounds(decision: Decision, redact: Redactor): Decision {
  const { violations, audited, warnings, reason, failure } = decision;
  if (violations.length + warnings.length === 0 && !audited && !reason && !failure) return decision;
  const text = (whole: string) => shortened(redact(whole));
  const bounded = (all: Violation[]) =>
    firstViolations(all).map(({ field, message, code, standsFor }) => {
      const found: Violation = { field: text(field), message: text(message) };
      if (code !== undefined) found.code = code;
      if (standsFor !== undefined) found.standsFor = standsFor;
      return found;
    });
  // The patch is left whole: it goes back to the API server, which has the Secret already.
  const cut = copyOf(decision);
  cut.violations = bounded(violations);
  if (audited) cut.audited = bounded(audited);
  cut.warnings = warnings.slice(0, MOST_ITEMS).map(text);
  if (warnings.length > MOST_ITEMS) cut.omittedWarnings = warnings.length - MOST_ITEMS;
  if (reason) cut.reason = text(reason);
  if (failure) {
    const detail = shortened(redact(failure.detail), LONGEST_DETAIL);
    cut.failure = { ...failure, message: text(failure.message), detail };
  }
  return cut;
}
