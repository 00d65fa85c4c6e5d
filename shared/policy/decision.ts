import type { PatchOperation } from '../patch/derive-patch.ts';
import type { StatusCode } from '../review/status.ts';

/** One thing that a validator objects to. */
export interface Violation {
  /** Such as `spec.containers[0].image`. Empty when the violation is about the whole object. */
  field: string;
  message: string;
  /** The first violation's code is the denial's. @default 403 */
  code?: StatusCode;
  /**
   * Where one value can break several rules: what is wrong, in words that stay the same when the
   * value is changed to meet another. Ratcheting then knows the violation again. It is never shown.
   */
  offence?: string;
  /** Softens the policy's mode for this violation alone. */
  mode?: 'warn' | 'audit';
  /** On the last of a list that was cut: how many violations it counts. */
  standsFor?: number;
}

/**
 * - `allow`, `deny`: the policy ran and was enforced.
 * - `warn`, `audit`: it objected, but its mode or ratcheting let the request through.
 * - `exempt`: an exemption applied. `skip`: the request was not the policy's to judge.
 * - `error`, `timeout`: it gave no answer, and its failure policy decided.
 */
export type Verdict = 'allow' | 'deny' | 'warn' | 'audit' | 'exempt' | 'skip' | 'error' | 'timeout';

/** What running a policy on a request comes to. */
export interface Decision {
  allowed: boolean;
  verdict: Verdict;
  /** At most 100. The last of a longer list counts the rest. */
  violations: Violation[];
  /** Violations whose own mode is `audit`, beside stricter ones. The requester never sees them. */
  audited?: Violation[];
  /** What the policy itself warns of. The requester sees violations too, under `warn`. */
  warnings: string[];
  /** How many there were beyond the first 100. */
  omittedWarnings?: number;
  /** Says that the Pods of this workload will be refused, although it is not. */
  forecast?: string;
  /** With a refusal, the config's word on where to ask. */
  help?: string;
  patch: PatchOperation[];
  /** A mutator's result, present whenever `patch` is not empty. */
  mutated?: object;
  /** Why the verdict is `skip` or `exempt`, or why the policy itself passed the object over. */
  reason?: string;
  /** The verdict is `warn` because the stored object had each of the violations already. */
  tolerated?: boolean;
  /** The policy looked at who is asking, so its verdict is not about the object alone. */
  readRequester?: boolean;
  /** `message` is for the requester; `detail` is for the log alone. */
  failure?: { code: StatusCode; message: string; detail: string };
}

export function decide(verdict: Verdict, rest?: Partial<Decision>): Decision {
  const decision = {
    allowed: verdict !== 'deny',
    verdict,
    violations: [],
    warnings: [],
    patch: [],
  };
  return rest ? Object.assign(decision, rest) : decision;
}

/** V8 is slow to add members to what a spread made, and a folder has many decisions in a call. */
export function copyOf(decision: Decision): Decision {
  return Object.assign(decide(decision.verdict), decision);
}

export function describeViolation({ field, message }: Violation): string {
  return field ? `${field}: ${message}` : message;
}

/** The warnings that the requester gets from the policy of this name. */
export function shownWarnings(name: string, decision: Decision): string[] {
  const { verdict, violations, warnings, tolerated, forecast } = decision;
  const source = tolerated ? `${name} (already so before this update)` : name;
  const objections = verdict === 'warn' ? violations : [];
  return [
    ...(forecast ? [forecast] : []),
    ...objections.map((found) => `${source}: ${describeViolation(found)}`),
    ...warnings,
  ];
}
