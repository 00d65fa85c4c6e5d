import { failurePolicyIn } from '../policy/bind.ts';
import { type Decision, describeViolation, type Violation } from '../policy/decision.ts';
import type { ClusterPolicy } from '../policy/deployed.ts';
import { identityOf, type Label, labelOf } from '../policy/label.ts';
import { ERROR_IGNORED, NEEDS_A_CLUSTER } from '../policy/run-policy.ts';
import { mayNeedACluster, THERE_IS_NO_CLUSTER } from './absent-cluster.ts';

export const VERDICTS = ['deny', 'warn', 'skip', 'pass'] as const;
export type ReportedVerdict = (typeof VERDICTS)[number];

/** Where a field is written in a file. */
export interface Position {
  readonly line: number;
  /** The line's text, unless it is long or may hold a Secret's value. */
  readonly excerpt?: string;
}

/** A policy's decision on one object, as a report gives it. */
export interface Result extends Label {
  readonly verdict: ReportedVerdict;
  readonly violations: readonly (Pick<Violation, 'field' | 'message'> & Partial<Position>)[];
  readonly warnings?: readonly string[];
  /** A mutator's edits, without their values: `add /metadata/labels/team`. */
  readonly changes?: readonly string[];
  /** With a denial, where to ask or get an exemption. */
  readonly help?: string;
  /** Why the verdict is `skip`. */
  readonly reason?: string;
  /** Why the policy gave no answer: it could not be run here, threw, or waited in vain. */
  readonly unanswered?: 'not-run' | 'crash' | 'outage';
  /** With no answer, its webhook would refuse the request. */
  readonly failsClosed?: boolean;
  /** When two configs are compared, the verdict that this one would replace. */
  readonly was?: ReportedVerdict;
}

export function unanswered(
  policy: ClusterPolicy,
  cause: Result['unanswered'],
  reason: string,
): Result {
  const failsClosed = failurePolicyIn(policy.mode, policy.bound) === 'Fail';
  const common = { ...labelOf(policy), unanswered: cause, failsClosed };
  // A crash comes from the object, so the webhook would crash too. An outage says nothing of it.
  return cause === 'crash' && failsClosed
    ? { ...common, verdict: 'deny', violations: [{ field: '', message: reason }] }
    : { ...common, verdict: 'skip', violations: [], reason };
}

export function resultOf(policy: ClusterPolicy, decision: Decision): Result {
  const { verdict, failure, audited = [], patch, reason = '' } = decision;
  const warnings = [...decision.warnings, ...audited.map(describeViolation)];
  if (mayNeedACluster(policy.bound) && failure?.detail.includes(THERE_IS_NO_CLUSTER))
    return unanswered(policy, 'not-run', NEEDS_A_CLUSTER);
  if (failure) {
    const detail = failure.detail.replace(/\n\s+at .*/g, '').replaceAll('\n', ' ');
    const cause = failure.code === 503 ? 'outage' : 'crash';
    return unanswered(policy, cause, `the policy failed: ${detail}`);
  }
  if (reason === NEEDS_A_CLUSTER) return unanswered(policy, 'not-run', reason);
  if (reason && decision.violations.length + warnings.length + patch.length === 0) {
    const gap = reason.startsWith(ERROR_IGNORED) && {
      unanswered: 'crash' as const,
      failsClosed: false,
    };
    return { ...labelOf(policy), verdict: 'skip', violations: [], reason, ...gap };
  }
  const violations = decision.violations.map(({ field, message }) => ({ field, message }));
  const objects = violations.length + warnings.length > 0 ? 'warn' : 'pass';
  return {
    ...labelOf(policy),
    verdict: verdict === 'deny' ? 'deny' : objects,
    violations,
    ...(verdict === 'deny' && policy.bound.help && { help: policy.bound.help }),
    ...(warnings.length > 0 && { warnings }),
    ...(patch.length > 0 && { changes: patch.map(({ op, path }) => `${op} ${path}`) }),
  };
}

/** One result for each document, although it may have a validator and a mutator, or several bindings. */
export function byDocument(results: readonly Result[]): Result[] {
  const found = new Map<string, Result>();
  for (const result of results) {
    const earlier = found.get(identityOf(result));
    found.set(identityOf(result), earlier ? together(earlier, result) : result);
  }
  return [...found.values()];
}

function together(left: Result, right: Result): Result {
  const weight = ({ verdict, unanswered }: Result) =>
    ['skip', 'pass', 'unanswered', 'warn', 'deny'].indexOf(
      verdict === 'skip' && unanswered ? 'unanswered' : verdict,
    );
  const graver = weight(right) > weight(left) ? right : left;
  const gap = [left, right].find((one) => one.unanswered);
  const warnings = [left.warnings, right.warnings].flatMap((list) => list ?? []);
  const changes = [left.changes, right.changes].flatMap((list) => list ?? []);
  return {
    ...gap,
    ...graver,
    violations: [...left.violations, ...right.violations],
    ...(warnings.length > 0 && { warnings }),
    ...(changes.length > 0 && { changes }),
  };
}
