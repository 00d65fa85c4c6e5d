import { jsonEqual } from '../json/values.ts';
import { apiVersionOf } from '../kubernetes/resource.ts';
import type { ClusterPolicy } from '../policy/deployed.ts';
import type { AdmissionRequest } from '../review/request.ts';
import { withServerDefaults } from './defaults.ts';

/** Calls one mutator. `undefined` means that the request does not concern it. */
export type CallMutator = (
  mutator: ClusterPolicy,
  request: AdmissionRequest,
) => Promise<{ readonly mutated?: object } | undefined>;

/**
 * The request as the mutators leave it. They run in order, and then each `IfNeeded` one after which
 * the object changed runs once more. As in an API server, defaults are filled in after every edit.
 */
export async function mutateInOrder(
  mutators: readonly ClusterPolicy[],
  sent: AdmissionRequest,
  call: CallMutator,
): Promise<AdmissionRequest> {
  const lastLeft = new Map<ClusterPolicy, AdmissionRequest>();
  // A mutator may have deleted these, and the API server would still know them.
  const essentials = { apiVersion: apiVersionOf(sent.kind), kind: sent.kind.kind, metadata: {} };
  let request = sent;

  async function invoke(mutator: ClusterPolicy) {
    const answer = await call(mutator, request);
    if (!answer) return;
    const object = answer.mutated && withServerDefaults({ ...essentials, ...answer.mutated });
    if (object && !jsonEqual(object, request.object)) request = { ...request, object };
    lastLeft.set(mutator, request);
  }

  for (const mutator of mutators) await invoke(mutator);
  for (const mutator of mutators) {
    const stale = (lastLeft.get(mutator) ?? request) !== request;
    if (stale && mutator.bound.declaration.reinvocationPolicy === 'IfNeeded') await invoke(mutator);
  }
  return request;
}
