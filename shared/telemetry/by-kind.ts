import type { BoundPolicy } from '../policy/bind.ts';
import type { AdmissionRequest } from '../review/request.ts';

/** Each value of a dimension is billed, so a caller must not be able to make one up. */
export function isCountedByKind(bound: BoundPolicy, { kind }: AdmissionRequest): boolean {
  if (!bound.declaration.metricsByKind) return false;
  return bound.targets.some((target) => (target.sends ?? target).kind === kind.kind);
}
