import type { MatchCondition } from 'kubernetes-types/admissionregistration/v1.js';
import { jsonEqual } from '../json/values.ts';
import type { AdmissionRequest } from '../review/request.ts';
import type { BoundPolicy } from './bind.ts';
import type { MeetsConditions } from './conditions.ts';
import type { Decision } from './decision.ts';
import { creationTargets, type Filter, filtersOf } from './deployed.ts';
import { evaluate, type Surroundings } from './evaluate.ts';
import { findExemption } from './exemptions.ts';
import { followField } from './field-path.ts';
import { matchViolations } from './old-violations.ts';
import { covers } from './scope.ts';
import { matchesOwnLabels } from './selectors.ts';

/** What tells whether an object is in a policy's reach, besides the policy itself. */
export interface Reach {
  /** From the config. It applies together with the policy's own. */
  readonly filter?: Filter;
  /** Without it, no condition that reads the object is taken to have held. */
  readonly meetsConditions?: MeetsConditions;
}

export function mayRatchet(bound: BoundPolicy, { operation }: AdmissionRequest): boolean {
  return bound.ratchet && operation === 'UPDATE';
}

/**
 * Whether an UPDATE that `mayRatchet` has only violations that the stored object has too. The stored
 * object is judged as a CREATE, so a rule about the change itself finds nothing there and still denies.
 */
export async function addsNoViolation(
  bound: BoundPolicy,
  request: AdmissionRequest,
  decision: Decision,
  surroundings: Surroundings & Reach,
): Promise<boolean> {
  const { object, oldObject } = request;
  if (decision.readRequester || !oldObject) return false;
  if (!judgesContent(bound, request) || !wasInReach(bound, request, surroundings)) return false;

  // If an object cannot be judged, the denial stands: failing here could fail open.
  const asCreated = async (subject: typeof object) => {
    const quiet = { ...surroundings, log() {} };
    try {
      const { violations } = await evaluate(bound, creationOf(subject, request), quiet);
      return { object: subject, violations };
    } catch {
      return { object: subject, violations: [] };
    }
  };
  const updated = { object, violations: decision.violations };
  const match = matchViolations(updated, await asCreated(oldObject));
  if (match !== 'reworded') return match === 'same';
  // The new wording must come from the repair, and not from a rule about the change.
  return matchViolations(updated, await asCreated(object)) === 'same';
}

/** A policy that lets any such object be created is about the change, and not about the content. */
function judgesContent(bound: BoundPolicy, request: AdmissionRequest): boolean {
  // A Scale or a debug container is only ever updated.
  const isOnlyUpdated = bound.targets.some(
    (target) => target.subresource && !target.onlyLabelChanges && covers(target, request),
  );
  return isOnlyUpdated || creationTargets({ bound }).length > 0;
}

/** What a selector, a condition or an exemption has kept from a policy was never tolerated by it. */
function wasInReach(
  bound: BoundPolicy,
  request: AdmissionRequest,
  { filter = {}, meetsConditions, place }: Surroundings & Reach,
): boolean {
  const created = creationOf(request.oldObject, request);
  if (!matchesOwnLabels({ bound, filter }, created)) return false;
  if (findExemption(bound.exemptions, created, place.cluster)) return false;
  const conditions = conditionsOnObject({ bound, filter }).filter((one) =>
    readsAChange(one, request),
  );
  // A condition may also ask for one operation, or read the stored object.
  const untouched = { ...request, object: request.oldObject };
  return (
    conditions.length === 0 ||
    [created, untouched].some((form) => meetsConditions?.(conditions, form) === true)
  );
}

/** The path of fields after each `object`, up to a method's name or anything more involved. */
const FIELDS_READ = /\bobject\b((?:\.\??\w+\b(?!\s*\())*)/g;

/** If not, it held for the stored object as it does now, and need not be evaluated. */
function readsAChange({ expression }: MatchCondition, { object, oldObject }: AdmissionRequest) {
  return [...expression.matchAll(FIELDS_READ)].some(([, path = '']) => {
    const valueIn = (side: unknown) => followField(side, path.replaceAll('?', '')).value;
    return !jsonEqual(valueIn(object), valueIn(oldObject));
  });
}

export function conditionsOnObject(policy: Parameters<typeof filtersOf>[0]): MatchCondition[] {
  return filtersOf(policy)
    .flatMap(({ matchConditions }) => matchConditions ?? [])
    .filter(({ expression }) => /\bobject\b/.test(expression));
}

function creationOf(
  object: AdmissionRequest['object'],
  request: AdmissionRequest,
): AdmissionRequest {
  return { ...request, operation: 'CREATE', object, oldObject: null };
}
