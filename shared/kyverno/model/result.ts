import type { UnknownObject } from '../../kubernetes/resource.ts';
import type { RuleType } from './policy.ts';
import type { FailureAction } from './rule-bodies.ts';

export type Fields = Record<string, unknown>;

export interface Outcome {
  readonly status: 'pass' | 'fail' | 'skip' | 'error' | 'warn';
  readonly message: string;
  /** After a mutation that changed something. */
  readonly patched?: Fields;
  /** What a `generate` rule asks for. */
  readonly generated?: readonly UnknownObject[];
  /** With `error`: what was thrown. */
  readonly cause?: unknown;
}

export interface RuleResult extends Outcome {
  /** With its autogen prefix. */
  readonly rule: string;
  readonly type: RuleType;
  /** Of a validation that did not pass: its action in the request's namespace. */
  readonly action?: FailureAction;
}

export interface PolicyResult {
  /** A rule that does not match the request has none. */
  readonly results: readonly RuleResult[];
  /** After every mutation. It shares what is unchanged with the given object, which is never edited. */
  readonly object: Fields;
}

export const PASS: Outcome = { status: 'pass', message: '' };

/** A rule cannot be evaluated on this object. The message is shown, so it quotes no value. */
export class RuleError extends Error {}
