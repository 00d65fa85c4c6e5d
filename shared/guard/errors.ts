import { describeViolation, type Violation } from '../policy/decision.ts';

/** A violation, with the policy that found it. */
export interface GuardViolation extends Pick<Violation, 'field' | 'message'> {
  /** The policy's key in `policies`. */
  readonly function: string;
}

/** The object is invalid, and will be until someone edits it: do not retry. */
export class TerminalError extends Error {
  override readonly name = 'TerminalError';
  readonly violations: readonly GuardViolation[];

  constructor(subject: string, violations: readonly GuardViolation[]) {
    const lines = violations.map((found) => `${found.function}: ${describeViolation(found)}`);
    super(`${subject} is invalid: ${lines.join('; ')}`);
    this.violations = violations;
  }
}
