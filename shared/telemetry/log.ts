import type { Place } from '../naming/place.ts';
import { firstViolations } from '../policy/bounds.ts';
import type { Log } from '../policy/context.ts';
import type { Decision } from '../policy/decision.ts';
import { type AdmissionRequest, nameOf } from '../review/request.ts';
import { type Counter, METRIC_OF_VERDICT, metricFields } from './metrics.ts';

/** Lines that are given together cost one system call. */
export type WriteLine = (...lines: Record<string, unknown>[]) => void;

const MAX_LOGGED_VIOLATIONS = 20;
const MAX_STRING_LENGTH = 4096;
/** CloudWatch splits a longer event, and then reads neither fields nor metrics from it. */
const MAX_LINE_BYTES = 250_000;

/** Not `console.log`: Lambda wraps what it prints, and CloudWatch then finds no metrics in it. */
export const writeToStdout: WriteLine = (...lines) => {
  process.stdout.write(lines.map((line) => `${plainJson(line) ?? boundedJson(line)}\n`).join(''));
};

/** Only these members of a line can be long. */
function boundedJson(line: Record<string, unknown>): string {
  const text = JSON.stringify(line, loggable);
  if (Buffer.byteLength(text) <= MAX_LINE_BYTES) return text;
  const { fields: _, violations: __, audited: ___, ...rest } = line;
  return JSON.stringify({ ...rest, truncated: true }, loggable);
}

/** Most lines need no replacer, which makes `JSON.stringify` several times slower. */
function plainJson(line: unknown): string | undefined {
  try {
    const text = JSON.stringify(line);
    return text.length <= MAX_STRING_LENGTH ? text : undefined;
  } catch {
    return undefined;
  }
}

function loggable(_key: string, value: unknown): unknown {
  if (typeof value === 'bigint') return String(value);
  const tooLong = typeof value === 'string' && value.length > MAX_STRING_LENGTH;
  return tooLong ? `${value.slice(0, MAX_STRING_LENGTH)}…` : value;
}

/** The `log` that authors get. Their fields are nested, so that they cannot pose as a review. */
export function authorLog(write: WriteLine, source: Place & { uid?: string }): Log {
  return (message, fields) => write({ event: 'log', ...source, message, fields });
}

export interface LogDetails {
  readonly mode?: string;
  readonly durationMs?: number;
  /** Counts the review as this, in place of its verdict. */
  readonly counter?: Counter;
  /** Also counts it for the request's kind. */
  readonly byKind?: boolean;
}

/** The one line that each policy leaves for a review. It describes the object, and never holds it. */
export function reviewLine(
  place: Place & { policy?: string; bundle?: string },
  request: AdmissionRequest,
  decision: Decision & LogDetails,
  callMs = 0,
): Record<string, unknown> {
  const { verdict, violations, patch, mode, counter, byKind, durationMs = callMs } = decision;
  const line = {
    event: 'review',
    deployment: place.deployment,
    function: place.function,
    cluster: place.cluster,
    policy: place.policy,
    bundle: place.bundle,
    uid: request.uid,
    user: request.userInfo.username,
    operation: request.operation,
    kind: request.kind.kind,
    subResource: request.subResource,
    namespace: request.namespace,
    name: nameOf(request),
    dryRun: request.dryRun || undefined,
    mode,
    verdict,
    allowed: decision.allowed,
    reason: decision.reason,
    violations:
      violations.length > 0 ? firstViolations(violations, MAX_LOGGED_VIOLATIONS) : undefined,
    audited: decision.audited && firstViolations(decision.audited, MAX_LOGGED_VIOLATIONS),
    forecast: decision.forecast,
    patchOperations: patch.length || undefined,
    error: decision.failure?.detail,
    durationMs: Math.round(durationMs * 100) / 100,
  };
  const metric = counter ?? METRIC_OF_VERDICT[verdict];
  return Object.assign(line, metricFields(metric, { timed: true, byKind }));
}
