import type { Status, StatusCause } from 'kubernetes-types/meta/v1.js';
import { stringifyJson } from '../json/codec.ts';
import type { PatchOperation } from '../patch/derive-patch.ts';
import { countOf, firstViolations, MOST_ITEMS, shortened } from '../policy/bounds.ts';
import { type Decision, describeViolation } from '../policy/decision.ts';
import type { Label } from '../policy/label.ts';
import { type AdmissionRequest, type AdmissionReview, nameOf } from '../review/request.ts';
import { failureStatus, Refusal, type StatusCode } from '../review/status.ts';
import type { LogDetails } from '../telemetry/log.ts';
import { printable, type Warner, warningsOf } from './warnings.ts';

/** In base64, and with the rest of the reply, this stays under Lambda's 6 MB. */
const MAX_PATCH_BYTES = 4_000_000;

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
export interface PolicyDecision extends Warner, LogDetails {
  /** Of a policy from a folder, whose `policy` is its title. */
  readonly label?: Label;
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
  readonly standsFor?: number;
};

/** The only place that builds an answer, so that every answer is complete. */
export function encodeAnswer(review: AdmissionReview, result: CallResult): AdmissionAnswer {
  const { decisions, patch, namesPolicies } = result;
  const causesIn = (chosen: readonly PolicyDecision[]) => {
    // An equal share, so that no policy crowds another out.
    const most = Math.max(2, Math.floor(MOST_ITEMS / chosen.length));
    return chosen.flatMap((one) => causesOf(one, namesPolicies ? `${one.policy}: ` : '', most));
  };
  const refusals = decisions.filter(({ allowed }) => !allowed);
  const response: AdmissionResponse = { uid: review.request.uid, allowed: refusals.length === 0 };
  if (refusals.length > 0) {
    // A violation comes before a failure, since trying again would not mend it.
    const ordered = refusals.toSorted((a, b) => Number(!!a.failure) - Number(!!b.failure));
    response.status = denialStatus(review.request, causesIn(ordered), refusals);
  } else if (patch.length > 0) {
    response.patchType = 'JSONPatch';
    response.patch = encodePatch(patch);
  }
  const warnings = warningsOf(review.request, decisions);
  if (warnings.length > 0) response.warnings = warnings;
  const audited = decisions.filter(({ verdict }) => verdict === 'audit');
  if (audited.length > 0) response.auditAnnotations = { violations: summarize(causesIn(audited)) };
  return { apiVersion: review.apiVersion, kind: review.kind, response };
}

function encodePatch(patch: readonly PatchOperation[]): string {
  const bytes = Buffer.from(stringifyJson(patch));
  // Otherwise the gateway would drop the reply, after the log had called it a success.
  if (bytes.length > MAX_PATCH_BYTES)
    throw new Refusal(500, `the patch is larger than ${MAX_PATCH_BYTES} bytes; shrink the object`);
  return bytes.toString('base64');
}

function causesOf({ failure, violations }: Decision, prefix: string, most: number): Cause[] {
  // A failure's message begins with its policy's name already.
  if (failure) return [{ ...failure, reason: 'InternalError', line: failure.message }];
  return firstViolations(violations, most).map((violation) => ({
    reason: 'FieldValueInvalid',
    field: violation.field,
    message: `${prefix}${violation.message}`,
    line: `${prefix}${describeViolation(violation)}`,
    code: violation.code ?? 403,
    standsFor: violation.standsFor,
  }));
}

function denialStatus(
  request: AdmissionRequest,
  found: readonly Cause[],
  refusals: readonly PolicyDecision[],
): Status {
  const { group, kind } = request.kind;
  const causes = found.map(({ reason, field, message }) => ({
    reason,
    ...(field !== undefined && { field }),
    message: printable(message),
  }));
  const code = found[0]?.code ?? 403;
  const help = [...new Set(refusals.flatMap((one) => one.help ?? []))];
  // For this code kubectl prints the causes alone, without the message or the webhook's name.
  if (code === 422) {
    const field = refusals.map(({ policy }) => policy).join(', ');
    const message = printable(help.join('\n')) || 'refused this request';
    causes.push({ reason: 'FieldValueInvalid', field, message });
  }
  const details = { name: shortened(nameOf(request)), group, kind, causes };
  return failureStatus(code, printable([summarize(found), ...help].join('\n')), details);
}

function summarize(causes: readonly Cause[]): string {
  const lines = causes.map(({ line }) => line);
  if (lines.length === 1) return lines.join('');
  return [`${countOf(causes)} violations:`, ...lines].join('\n- ');
}
