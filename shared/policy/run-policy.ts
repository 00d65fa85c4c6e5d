import { type ClusterReader, createClusterClient } from '../cluster/client.ts';
import { describeError } from '../errors/describe.ts';
import { isUnavailable, Unavailable } from '../errors/unavailable.ts';
import type { Place } from '../naming/place.ts';
import type { AdmissionRequest } from '../review/request.ts';
import { type BoundPolicy, failurePolicyIn, type Mode } from './bind.ts';
import { MOST_ITEMS, withinBounds } from './bounds.ts';
import type { Log } from './context.ts';
import { type DeadlineOptions, DeadlinePassed, startDeadline } from './deadline.ts';
import { type Decision, decide } from './decision.ts';
import { evaluate, type Surroundings } from './evaluate.ts';
import { type Eventual, isThenable } from './eventual.ts';
import { findExemption } from './exemptions.ts';
import { applyMode } from './modes.ts';
import { addsNoViolation, mayRatchet, type Reach } from './ratchet.ts';
import { type Redactor, redactorFor } from './redact.ts';
import { isExpectedKind, reasonToSkip } from './scope.ts';

export interface RunOptions extends Omit<DeadlineOptions, 'bounded'>, Reach {
  readonly place: Place;
  /** @default 'enforce' */
  readonly mode?: Mode;
  /** Without it, a policy that declares `access` is skipped. */
  readonly connect?: (signal: AbortSignal) => ClusterReader;
  readonly log?: Log;
  /** Shortens the policy's own deadline, when part of it has been spent. */
  readonly deadlineMs?: number;
  /** The caller has no use for `readRequester`, which is costly to find out. */
  readonly ignoresRequester?: boolean;
}

/** The reason for a `skip` that means "not judged", where the others mean "not concerned". */
export const NEEDS_A_CLUSTER = 'the policy reads the cluster, and there is none';

/** Starts the reason for another such `skip`. */
export const ERROR_IGNORED = 'its failurePolicy ignores an error';

const NO_CLUSTER = createClusterClient(
  () => Promise.reject(new Error('to read the cluster, declare `access`')),
  new AbortController().signal,
  [],
);

/** From a request to a decision. It never throws, and knows nothing of HTTP or AWS. */
export function runPolicy(
  bound: BoundPolicy,
  request: AdmissionRequest,
  options: RunOptions,
): Eventual<Decision> {
  const { place, mode = 'enforce', watchdog, sharedUntil } = options;
  const redact = redactorFor([request.object, request.oldObject]);
  const deadline = startDeadline(Math.min(options.deadlineMs ?? Infinity, bound.deadlineMs), {
    bounded: bound.declaration.bounded,
    watchdog,
    sharedUntil,
  });
  const finish = (decision: Decision) => {
    const bounded = withinBounds(decision, redact);
    if (!decision.allowed && bound.help) bounded.help = bound.help;
    return bounded;
  };
  const fail = (error: unknown) => finish(applyFailurePolicy(error, bound, request, options));
  try {
    const unjudged = decideUnjudged(bound, request, options);
    if (unjudged) return unjudged;
    const ratchets = mayRatchet(bound, request);
    const surroundings: Surroundings = {
      place,
      mode,
      deadline,
      cluster: options.connect?.(deadline.signal) ?? NO_CLUSTER,
      log: boundedLog(options.log, redact),
      watchesRequester: ratchets || !options.ignoresRequester,
    };
    const evaluated = evaluate(bound, request, surroundings);
    const mayBeTolerated = ({ violations }: Decision) => ratchets && violations.length > 0;
    if (!isThenable(evaluated) && !mayBeTolerated(evaluated)) {
      return finish(applyMode(evaluated, mode, false));
    }
    // Not `after`: ratcheting runs the policy again, and only `await` outlasts its interruption.
    const conclude = async () => {
      try {
        const enforced = await evaluated;
        const tolerated =
          mayBeTolerated(enforced) &&
          (await addsNoViolation(bound, request, enforced, { ...options, ...surroundings }));
        return finish(applyMode(enforced, mode, tolerated));
      } catch (error) {
        return fail(error);
      }
    };
    return conclude();
  } catch (error) {
    return fail(error);
  }
}

function boundedLog(log: Log | undefined, redact: Redactor): Log {
  let lines = 0;
  return (message, fields) => {
    if (++lines <= MOST_ITEMS) log?.(redact(message), redact(fields));
    else if (lines === MOST_ITEMS + 1) log?.('further lines of this review are left out');
  };
}

function decideUnjudged(bound: BoundPolicy, request: AdmissionRequest, options: RunOptions) {
  if (options.mode === 'off') return decide('skip', { reason: 'the mode is off' });
  if (bound.declaration.onUnexpectedKind === 'fail' && !isExpectedKind(bound, request)) {
    throw new Unavailable(`it does not guard ${request.kind.kind}; reinstall the webhooks`);
  }
  const reason = reasonToSkip(bound, request);
  if (reason) return decide('skip', { reason });
  const exemption = findExemption(bound.exemptions, request, options.place.cluster);
  if (exemption) return decide('exempt', { reason: exemption.reason });
  if (bound.declaration.access?.length && !options.connect) {
    return decide('skip', { reason: NEEDS_A_CLUSTER });
  }
  return undefined;
}

function applyFailurePolicy(
  error: unknown,
  bound: BoundPolicy,
  request: AdmissionRequest,
  { place, mode = 'enforce', sharedUntil }: RunOptions,
): Decision {
  const timedOut = error instanceof DeadlinePassed;
  // An unexpected error can quote anything, so the requester gets only a pointer to the log.
  let cause = `it failed; its log has the error, under uid ${request.uid}`;
  if (timedOut) {
    // In a shared call, the others may have left it less than its own deadline.
    const givenMs = sharedUntil ? Math.round(error.givenMs / 100) * 100 : bound.deadlineMs;
    cause = `it passed its deadline of ${givenMs / 1000} s; try again`;
  } else if (isUnavailable(error)) cause = error.message;
  const message = `${place.function} could not judge this request: ${cause}`;
  const allowed = failurePolicyIn(mode, bound) === 'Ignore';
  return decide(timedOut ? 'timeout' : 'error', {
    allowed,
    warnings: allowed && mode !== 'audit' ? [message] : [],
    failure: {
      code: timedOut ? 503 : codeOf(error),
      message,
      detail: timedOut ? cause : describeError(error, { stack: !isUnavailable(error) }),
    },
  });
}

function codeOf(error: unknown) {
  if (!isUnavailable(error)) return 500;
  return 'unjudgeable' in error ? 403 : 503;
}
