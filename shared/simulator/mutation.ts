import { jsonEqual } from '../json/values.ts';
import { apiVersionOf, type KubernetesObject } from '../kubernetes/resource.ts';
import type { ClusterPolicy } from '../policy/deployed.ts';
import { labelOf } from '../policy/label.ts';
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
  withDefaults: (object: KubernetesObject) => KubernetesObject = withServerDefaults,
): Promise<AdmissionRequest> {
  const lastLeft = new Map<ClusterPolicy, AdmissionRequest>();
  // A mutator may have deleted these, and the API server would still know them.
  const essentials = { apiVersion: apiVersionOf(sent.kind), kind: sent.kind.kind, metadata: {} };
  let request = sent;

  async function invoke(mutator: ClusterPolicy) {
    const answer = await call(mutator, request);
    if (!answer) return;
    const object = answer.mutated && withDefaults({ ...essentials, ...answer.mutated });
    if (object && !jsonEqual(object, request.object)) request = { ...request, object };
    lastLeft.set(mutator, request);
  }

  async function take(turn: readonly ClusterPolicy[]) {
    // Each round but the last lets at least one more of them act, if they settle at all.
    let rounds = turn[0]?.bound.declaration.untilStable ? turn.length + 1 : 1;
    let before: AdmissionRequest;
    do {
      before = request;
      for (const mutator of turn) await invoke(mutator);
    } while (--rounds > 0 && !jsonEqual(before.object, request.object));
    for (const mutator of turn) if (lastLeft.has(mutator)) lastLeft.set(mutator, request);
  }

  for (const turn of turnsOf(mutators)) await take(turn);
  for (const mutator of mutators) {
    const stale = (lastLeft.get(mutator) ?? request) !== request;
    if (stale && mutator.bound.declaration.reinvocationPolicy === 'IfNeeded') await invoke(mutator);
  }
  return request;
}

/** Each mutator by itself, but for neighbours of one folder that say that they share a turn. */
function turnsOf(mutators: readonly ClusterPolicy[]): ClusterPolicy[][] {
  const turnOf = (one?: ClusterPolicy) => {
    const shared = one?.bound.declaration.untilStable || one?.bound.declaration.turn;
    return one && shared && `${labelOf(one).function} ${shared}`;
  };
  const turns: ClusterPolicy[][] = [];
  for (const mutator of mutators) {
    const last = turns.at(-1);
    if (last && turnOf(mutator) && turnOf(mutator) === turnOf(last[0])) last.push(mutator);
    else turns.push([mutator]);
  }
  return turns;
}
