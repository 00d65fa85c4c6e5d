// Requests that match a policy's rules and are still not its concern. A webhook's match conditions
// keep them in the cluster. These are the same tests, for a shared webhook and for the simulator.
import { jsonEqual } from '../json/values.ts';
import type { KubernetesObject } from '../kubernetes/resource.ts';
import type { AdmissionRequest } from '../review/request.ts';
import type { BoundPolicy, Target } from './bind.ts';

export const API_SERVER_USER = 'system:apiserver';
export const CONTROLLER_MANAGER_USER = 'system:kube-controller-manager';
export const CONTROLLER_USER_PREFIX = 'system:serviceaccount:kube-system:';
/** What changes in `metadata` when a finalizer goes. */
export const CHANGES_WITH_FINALIZERS = ['finalizers', 'managedFields'];

/** `isCovering` picks the policy's targets that the request is for. */
export function reasonNotToSend(
  { declaration, targets }: BoundPolicy,
  isCovering: (target: Target) => boolean,
  request: AdmissionRequest,
): string | undefined {
  const { object, oldObject, userInfo } = request;
  if (userInfo.username === API_SERVER_USER && !declaration.includeApiServer) {
    return 'the API server makes it for itself';
  }
  if (request.operation !== 'UPDATE' || !object || !oldObject) return undefined;
  if (targets.filter(isCovering).every(({ onlyLabelChanges }) => onlyLabelChanges)) {
    const [before, after] = [oldObject, object].map(({ metadata }) => metadata?.labels ?? {});
    if (jsonEqual(before, after)) return 'no label changes';
  }
  const mayRemove = declaration.ignoresFinalizers || isController(userInfo.username);
  return mayRemove && onlyRemovesFinalizers(oldObject, object)
    ? 'it only removes finalizers'
    : undefined;
}

function isController(username: string): boolean {
  return username === CONTROLLER_MANAGER_USER || username.startsWith(CONTROLLER_USER_PREFIX);
}

type Sent = Partial<KubernetesObject>;

function onlyRemovesFinalizers(stored: Sent, object: Sent): boolean {
  const before = new Set(stored.metadata?.finalizers);
  const after = object.metadata?.finalizers ?? [];
  return (
    after.length < before.size &&
    after.every((finalizer) => before.has(finalizer)) &&
    jsonEqual(withoutFinalizers(stored), withoutFinalizers(object))
  );
}

function withoutFinalizers({ metadata = {}, ...rest }: Sent) {
  const kept = Object.entries(metadata).filter(([key]) => !CHANGES_WITH_FINALIZERS.includes(key));
  return { ...rest, metadata: Object.fromEntries(kept) };
}
