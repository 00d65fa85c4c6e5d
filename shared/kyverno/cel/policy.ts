// A policy of the group policies.kyverno.io, as the loader leaves it. All of it is plain JSON.
import type { Expressions, NamedExpression } from '../../admission-policies/expressions.ts';
import type { MatchResources } from '../../admission-policies/resource-rules.ts';
import type { KubernetesObject, UnknownObject } from '../../kubernetes/resource.ts';
import type { Origin } from '../../policy/declaration.ts';
import type { StatusCode } from '../../review/status.ts';
import type { GlobalEntry } from './libraries/global-context.ts';

export interface CelException {
  readonly name: string;
  readonly matchConditions: readonly NamedExpression[];
  /** With either of these the policy still runs, and finds them in `exceptions`. */
  readonly images: readonly string[];
  readonly allowedValues: readonly string[];
  readonly reportResult: 'skip' | 'pass';
  readonly expiresAt?: string;
}

export interface CelPolicy {
  /** With a namespace, the policy is confined to it. */
  readonly origin: Origin;
  /** Absent in JSON mode, where every payload matches. */
  readonly match?: MatchResources;
  /** The Pod controllers whose templates it also judges. */
  readonly autogen?: MatchResources;
  readonly expressions: Expressions;
  /** Expressions that the kind has beside a validation's and a mutation's, each with a unique name. */
  readonly inputs: readonly NamedExpression[];
  readonly exceptions: readonly CelException[];
  /** Its `failurePolicy` is `Ignore`. */
  readonly ignoresErrors?: boolean;
  readonly globalEntries: Readonly<Record<string, GlobalEntry>>;
}

/** What a policy comes to on one request, in the words of Kyverno's reports. */
export interface CelResult {
  readonly status: 'pass' | 'fail' | 'skip' | 'error';
  readonly message: string;
  readonly code?: StatusCode;
  /** With `skip`: an exception applied. Otherwise the request did not match. */
  readonly excepted?: boolean;
  readonly annotations?: Readonly<Record<string, string>>;
  /** The object after a mutation that changed it. */
  readonly patched?: KubernetesObject;
  readonly generated?: readonly UnknownObject[];
}

export const PASSED: CelResult = { status: 'pass', message: '' };

export function errorResult(message: string): CelResult {
  return { status: 'error', message };
}
