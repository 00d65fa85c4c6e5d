import { MODES, type Mode } from './bind.ts';
import { copyOf, type Decision, describeViolation, type Violation } from './decision.ts';

export function softerOf(left: Mode, right: Mode = 'enforce'): Mode {
  return MODES.indexOf(left) < MODES.indexOf(right) ? right : left;
}

/** Only `enforce` refuses or edits, and not even it refuses what ratcheting tolerates. */
export function applyMode(found: Decision, configured: Mode, tolerated: boolean): Decision {
  if (found.violations.length + found.warnings.length + found.patch.length === 0) return found;
  const { mode, enforced } = strictestPartOf(found, configured);
  if (mode === 'enforce' && !tolerated) return enforced;
  const edits = enforced.patch.map(({ op, path }) => ({
    field: '',
    message: `would ${op} ${path}`,
  }));
  const violations = enforced.violations.concat(edits);
  const objection = mode === 'audit' ? 'audit' : 'warn';
  const softened = copyOf(enforced);
  softened.allowed = true;
  softened.verdict = violations.length > 0 ? objection : 'allow';
  softened.violations = violations;
  softened.warnings = configured === 'audit' ? [] : enforced.warnings;
  softened.patch = [];
  if (softened.mutated) delete softened.mutated;
  if (tolerated) softened.tolerated = true;
  return softened;
}

/** Where violations have modes of their own, the strictest decide, and the others are set aside. */
function strictestPartOf(found: Decision, configured: Mode): { mode: Mode; enforced: Decision } {
  if (!found.violations.some(({ mode }) => mode)) return { mode: configured, enforced: found };
  const modeOf = (violation: Violation) => softerOf(configured, violation.mode);
  const mode = MODES.find((one) => found.violations.some((each) => modeOf(each) === one)) ?? 'off';
  const setAside = (softer: Mode) =>
    found.violations.filter((one) => softer !== mode && modeOf(one) === softer);
  const audited = setAside('audit');
  const enforced = copyOf(found);
  enforced.violations = found.violations.filter((one) => modeOf(one) === mode);
  enforced.warnings = found.warnings.concat(setAside('warn').map(describeViolation));
  if (audited.length > 0) enforced.audited = audited;
  return { mode, enforced };
}
