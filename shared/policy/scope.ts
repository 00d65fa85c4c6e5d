import { isSameKind, pluralOf } from '../kubernetes/resource.ts';
import type { AdmissionRequest } from '../review/request.ts';
import type { BoundPolicy, Target } from './bind.ts';
import { reasonNotToSend } from './unsent.ts';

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
  return reasonNotToSend(bound, matches, request);
}

export function covers(target: Target, request: AdmissionRequest): boolean {
  const { resource, kind, subResource = '' } = request;
  if (target.subresource !== '*' && (target.subresource ?? '') !== subResource) return false;
  const inGroup = target.group === '*' || target.group === (resource ?? kind).group;
  if (target.plural === '*') return inGroup && wildcardCovers(target, request);
  // The API server goes by the resource, and a subresource may send a kind of its own.
  if (inGroup && resource?.resource === target.plural) return true;
  // Offline, a custom kind's plural may be unknown, and a target may give nothing but that.
  if (inGroup && !resource && target.kind === '*') return pluralOf(kind.kind) === target.plural;
  return !subResource && isSameKind(target, kind);
}

function wildcardCovers(target: Target, { kind, namespace }: AdmissionRequest): boolean {
  // Such a target stands for one kind, whose plural was not known when the rules were made.
  if (target.kind !== '*') return target.kind === kind.kind;
  const namespaced = Boolean(namespace) && !(kind.group === '' && kind.kind === 'Namespace');
  if (target.scope !== '*' && namespaced !== (target.scope === 'Namespaced')) return false;
  return !LEFT_OUT_OF_WILDCARDS.some(
    (left) => left.group === kind.group && (left.kind === '*' || left.kind === kind.kind),
  );
}
