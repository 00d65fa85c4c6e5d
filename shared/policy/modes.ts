import { MODES, type Mode } from './bind.ts';
import { type Decision, describeViolation, type Violation } from './decision.ts';

export function softerOf(left: Mode, right: Mode = 'enforce'): Mode {
  return MODES.indexOf(left) < MODES.indexOf(right) ? right : left;
}

/** Only `enforce` refuses or edits, and not even it refuses what ratcheting tolerates. */
export function applyMode(found: Decision, configured: Mode, tolerated: boolean): Decision {
  const { mode, enforced } = strictestPartOf(found, configured);
  if (mode === 'enforce' && !tolerated) return enforced;
  const { mutated: _, patch, ...rest } = enforced;
  const edits = patch.map(({ op, path }) => ({ field: '', message: `would ${op} ${path}` }));
  const violations = [...enforced.violations, ...edits];
  const objection = mode === 'audit' ? 'audit' : 'warn';
  return {
    ...rest,
    allowed: true,
    verdict: violations.length > 0 ? objection : 'allow',
    violations,
    warnings: configured === 'audit' ? [] : enforced.warnings,
    patch: [],
    ...(tolerated && { tolerated }),
  };
}

/** Where violations have modes of their own, the strictest decide, and the others are set aside. */
function strictestPartOf(found: Decision, configured: Mode): { mode: Mode; enforced: Decision } {
  if (!found.violations.some(({ mode }) => mode)) return { mode: configured, enforced: found };
  const modeOf = (violation: Violation) => softerOf(configured, violation.mode);
  const mode = MODES.find((one) => found.violations.some((each) => modeOf(each) === one)) ?? 'off';
  const setAside = (softer: Mode) =>
    found.violations.filter((one) => softer !== mode && modeOf(one) === softer);
  const audited = setAside('audit');
  return {
    mode,
    enforced: {
      ...found,
      violations: found.violations.filter((one) => modeOf(one) === mode),
      warnings: [...found.warnings, ...setAside('warn').map(describeViolation)],
      ...(audited.length > 0 && { audited }),
    },
  };
}
