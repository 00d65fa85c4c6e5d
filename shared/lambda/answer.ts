import type { Status } from 'kubernetes-types/meta/v1.js';
import { stringifyJson } from '../json/codec.ts';
import { type Decision, describeViolation } from '../policy/decision.ts';
import { type AdmissionRequest, type AdmissionReview, nameOf } from '../review/request.ts';
import { failureStatus } from '../review/status.ts';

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

/** The only place that builds an answer, so that every answer is complete. */
export function encodeAnswer(review: AdmissionReview, decision: Decision): AdmissionAnswer {
  const response: AdmissionResponse = { uid: review.request.uid, allowed: decision.allowed };
  if (!decision.allowed) response.status = denialStatus(review.request, decision);
  if (decision.patch.length > 0) {
    response.patchType = 'JSONPatch';
    response.patch = Buffer.from(stringifyJson(decision.patch)).toString('base64');
  }
  const warnings = [...new Set(decision.warnings.flatMap(printableLines))];
  if (warnings.length > 0) response.warnings = warnings;
  if (decision.verdict === 'audit') {
    response.auditAnnotations = { violations: summarize(decision) };
  }
  return { apiVersion: review.apiVersion, kind: review.kind, response };
}

function denialStatus(request: AdmissionRequest, decision: Decision): Status {
  const { failure, violations } = decision;
  const causes = failure
    ? [{ reason: 'InternalError', message: failure.message }]
    : violations.map(({ field, message }) => ({
        reason: 'FieldValueInvalid',
        field,
        message: printable(message),
      }));
  const code = failure?.code ?? violations[0]?.code ?? 403;
  const { group, kind } = request.kind;
  const message = printable(failure?.message ?? summarize(decision));
  return failureStatus(code, message, { name: nameOf(request), group, kind, causes });
}

function summarize({ violations }: Decision): string {
  const lines = violations.map(describeViolation);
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
