import { stringifyJson } from '../json/codec.ts';
import type { AdmissionRequest } from '../review/request.ts';
import type { BoundPolicy } from './bind.ts';
import type { Decision, Violation } from './decision.ts';
import { evaluate, type Surroundings } from './evaluate.ts';
import { followField } from './field-path.ts';

/**
 * Whether an UPDATE has only violations that the stored object has too. The stored object is
 * judged as a CREATE, so a rule about the change itself finds nothing there and still denies.
 */
export async function addsNoViolation(
  bound: BoundPolicy,
  request: AdmissionRequest,
  decision: Decision,
  surroundings: Surroundings,
): Promise<boolean> {
  if (!bound.ratchet || decision.readRequester) return false;
  if (request.operation !== 'UPDATE' || !request.oldObject) return false;
  // A policy that lets any such object be created is about the change, and not about the content.
  const judgesContent = bound.targets.some(
    ({ operations, subresource }) => subresource || operations.includes('CREATE'),
  );
  if (!judgesContent) return false;
  const creation = {
    ...request,
    operation: 'CREATE',
    object: request.oldObject,
    oldObject: null,
  } as const;
  // If the stored object cannot be judged, the denial stands: failing here could fail open.
  const stored = await evaluate(bound, creation, { ...surroundings, log() {} }).catch(() => {});
  const known = countByIdentity(stored?.violations ?? [], request.oldObject);
  const found = countByIdentity(decision.violations, request.object);
  return [...found].every(([identity, count]) => count <= (known.get(identity) ?? 0));
}

/**
 * A violation stays the same when its container moves in the list, and becomes another when the
 * offending value changes: 10 replicas too many do not excuse 1,000.
 */
function countByIdentity(violations: readonly Violation[], object: unknown): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { field, message } of violations) {
    const { steps, value } = followField(object, field);
    const path = steps.map(({ key, name }) => (name === undefined ? key : { name }));
    // A map or a list changes for reasons that have nothing to do with the violation.
    const identity = stringifyJson([path, message, typeof value === 'object' ? null : value]);
    counts.set(identity, (counts.get(identity) ?? 0) + 1);
  }
  return counts;
}
