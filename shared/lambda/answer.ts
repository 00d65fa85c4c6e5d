import type { Status, StatusCause } from 'kubernetes-types/meta/v1.js';
import { stringifyJson } from '../json/codec.ts';
import type { PatchOperation } from '../patch/derive-patch.ts';
import { type Decision, describeViolation, shownWarnings } from '../policy/decision.ts';
import { type AdmissionRequest, type AdmissionReview, nameOf } from '../review/request.ts';
import { failureStatus, type StatusCode } from '../review/status.ts';
import type { LogDetails } from '../telemetry/log.ts';

export interface AdmissionResponse {
  uid: string;
  allowed: boolean;
  status?: Status;
  warnings?: string[];
  patchType?: 'JSONPatch';
  patch?: string;
  auditAnnotations?: Record<string, string>;
}

export interface AdmissionAnswer extends Pick<AdmissionReview, 'apiVersion' | 'kind'> {
  response: AdmissionResponse;
}

/** A decision, with whose it is. */
export interface PolicyDecision extends Decision, LogDetails {
  readonly policy: string;
}

/** What the policies of one call come to. */
export interface CallResult {
  readonly decisions: readonly PolicyDecision[];
  /** All of the mutators' edits. */
  readonly patch: readonly PatchOperation[];
  /** The webhook's name does not say whose a violation is, so each names its policy. */
  readonly namesPolicies?: boolean;
}

type Cause = Required<Pick<StatusCause, 'reason' | 'message'>> & {
  readonly field?: string;
  /** The cause as a line of the denial. */
  readonly line: string;
  readonly code: StatusCode;
};

/** The only place that builds an answer, so that every answer is complete. */
export function encodeAnswer(review: AdmissionReview, result: CallResult): AdmissionAnswer {
  const { decisions, patch, namesPolicies } = result;
  const causesIn = (chosen: readonly PolicyDecision[]) =>
    chosen.flatMap((decision) => causesOf(decision, namesPolicies ? `${decision.policy}: ` : ''));
  const refusals = decisions.filter(({ allowed }) => !allowed);
  const response: AdmissionResponse = { uid: review.request.uid, allowed: refusals.length === 0 };
  if (refusals.length > 0) {
    // A violation comes before a failure, since trying again would not mend it.
    const ordered = refusals.toSorted((a, b) => Number(!!a.failure) - Number(!!b.failure));
    response.status = denialStatus(review.request, causesIn(ordered));
  } else if (patch.length > 0) {
    response.patchType = 'JSONPatch';
    response.patch = Buffer.from(stringifyJson(patch)).toString('base64');
  }
  const shown = decisions.flatMap((decision) => shownWarnings(decision.policy, decision));
  const warnings = [...new Set(shown.flatMap(printableLines))];
  if (warnings.length > 0) response.warnings = warnings;
  const audited = decisions.filter(({ verdict }) => verdict === 'audit');
  if (audited.length > 0) response.auditAnnotations = { violations: summarize(causesIn(audited)) };
  return { apiVersion: review.apiVersion, kind: review.kind, response };
}

function causesOf({ failure, violations }: Decision, prefix: string): Cause[] {
  // A failure's message begins with its policy's name already.
  if (failure) return [{ ...failure, reason: 'InternalError', line: failure.message }];
  return violations.map((violation) => ({
    reason: 'FieldValueInvalid',
    field: violation.field,
    message: `${prefix}${violation.message}`,
    line: `${prefix}${describeViolation(violation)}`,
    code: violation.code ?? 403,
  }));
}

function denialStatus(request: AdmissionRequest, found: readonly Cause[]): Status {
  const { group, kind } = request.kind;
  const causes = found.map(({ reason, field, message }) => ({
    reason,
    ...(field !== undefined && { field }),
    message: printable(message),
  }));
  const details = { name: nameOf(request), group, kind, causes };
  return failureStatus(found[0]?.code ?? 403, printable(summarize(found)), details);
}

function summarize(causes: readonly Cause[]): string {
  const lines = causes.map(({ line }) => line);
  if (lines.length === 1) return lines.join('');
  return [`${lines.length} violations:`, ...lines].join('\n- ');
}

/** Messages quote what users wrote, and end up in a terminal. */
function printable(message: string): string {
  return message.replace(/[^\P{Cc}\n]/gu, ' ');
}

/** Kubernetes silently drops a warning that holds a newline or another control character. */
function printableLines(warning: string): string[] {
  return printable(warning)
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean);
}
