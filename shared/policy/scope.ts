import { isSameKind } from '../kubernetes/resource.ts';
import type { AdmissionRequest } from '../review/request.ts';
import type { BoundPolicy, Target } from './bind.ts';

/** Constant traffic that elections, heartbeats and sign-ins depend on. `*` is a whole group. */
export const LEFT_OUT_OF_WILDCARDS = [
  { group: 'coordination.k8s.io', kind: '*' },
  { group: 'events.k8s.io', kind: '*' },
  { group: 'authorization.k8s.io', kind: '*' },
  { group: 'authentication.k8s.io', kind: '*' },
  { group: '', kind: 'Event' },
];

export function isSecret({ group, kind }: { group: string; kind: string }): boolean {
  return group === '' && kind === 'Secret';
}

/** Whether `on` names what the request is about, whatever the operation. */
export function isExpectedKind(bound: BoundPolicy, request: AdmissionRequest): boolean {
  return bound.targets.some((target) => covers(target, request));
}

/**
 * Why the policy leaves this request alone, if it does. The webhook's rules say the same, but
 * they can be stale, and offline callers have none. Selectors are left to the API server.
 */
export function reasonToSkip(bound: BoundPolicy, request: AdmissionRequest): string | undefined {
  const { kind, operation, namespace } = request;
  const matches = (target: Target) =>
    covers(target, request) && target.operations.includes(operation);
  if (!bound.targets.some(matches)) return `the policy is not about ${operation} of ${kind.kind}`;
  if (namespace && bound.exemptNamespaces.includes(namespace)) return 'the namespace is exempt';
  if (isSecret(kind) && !bound.sendSecrets) return 'sendSecrets is not set';
  return undefined;
}

export function covers(target: Target, request: AdmissionRequest): boolean {
  if ((target.subresource ?? '') !== (request.subResource ?? '')) return false;
  if (target.plural === '*') return wildcardCovers(target, request);
  // Deployments and StatefulSets send the same Scale; only the resource tells them apart.
  if (target.subresource && request.resource?.resource !== target.plural) return false;
  return isSameKind(target.sends ?? target, request.kind);
}

function wildcardCovers(target: Target, { kind, namespace }: AdmissionRequest): boolean {
  if (target.group !== '*' && target.group !== kind.group) return false;
  const namespaced = Boolean(namespace) && !(kind.group === '' && kind.kind === 'Namespace');
  if (target.scope !== '*' && namespaced !== (target.scope === 'Namespaced')) return false;
  return !LEFT_OUT_OF_WILDCARDS.some(
    (left) => left.group === kind.group && (left.kind === '*' || left.kind === kind.kind),
  );
}
