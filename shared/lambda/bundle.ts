import { derivePatch } from '../patch/derive-patch.ts';
import { decide } from '../policy/decision.ts';
import type { ClusterPolicy } from '../policy/deployed.ts';
import { allOf, type Eventual } from '../policy/eventual.ts';
import { labelOf, titleOf } from '../policy/label.ts';
import { reasonToSkip } from '../policy/scope.ts';
import { matchesOwnLabels } from '../policy/selectors.ts';
import type { AdmissionRequest } from '../review/request.ts';
import { mutateInOrder } from '../simulator/mutation.ts';
import { givenTo } from '../simulator/request.ts';
import type { CallResult, PolicyDecision } from './answer.ts';
import { Turns } from './turns.ts';

type Run = (policy: ClusterPolicy, request: AdmissionRequest) => Eventual<PolicyDecision>;

/** Judges one request by policies that share a webhook, as if each had its own. */
export async function judgeTogether(
  policies: readonly ClusterPolicy[],
  request: AdmissionRequest,
  run: Run,
): Promise<CallResult> {
  const runOnOwn: Run = (policy, current) => run(policy, givenTo(policy.bound, current));
  const mutates = policies.some(({ bound }) => bound.policy.type === 'mutator');
  const result = await (mutates ? mutate : validate)(policies, request, runOnOwn);
  if (result.decisions.length > 0) return result;
  // A call that concerns none of them still leaves a line in the log.
  const decisions = policies.map((policy) => {
    const reason = reasonToSkip(policy.bound, request) ?? 'its selectors do not match';
    return { ...decide('skip', { reason }), ...signatureOf(policy) };
  });
  return { decisions, patch: [] };
}

/** What says whose a decision is. */
export function signatureOf(
  policy: ClusterPolicy,
): Pick<PolicyDecision, 'policy' | 'mode' | 'label'> {
  const label = labelOf(policy);
  return { policy: titleOf(label), mode: policy.mode, label: label.origin && label };
}

/** A webhook's rules are the union of its policies'. With its own, this one would not be called. */
function concerns(policy: ClusterPolicy, request: AdmissionRequest): boolean {
  const { bound } = policy;
  const isInScope = bound.declaration.onUnexpectedKind === 'fail' || !reasonToSkip(bound, request);
  return isInScope && matchesOwnLabels(policy, request);
}

async function mutate(
  mutators: readonly ClusterPolicy[],
  request: AdmissionRequest,
  run: Run,
): Promise<CallResult> {
  const decisions: PolicyDecision[] = [];
  const { object } = await mutateInOrder(mutators, request, async (mutator, current) => {
    // The API server calls no further mutator once one has refused.
    if (decisions.at(-1)?.allowed === false || !concerns(mutator, current)) return undefined;
    const decision = await run(mutator, current);
    decisions.push(decision);
    return decision;
  });
  return { decisions, patch: derivePatch(request.object, object) };
}

/** Validators wait side by side, so that one that hangs holds up no other. */
async function validate(
  validators: readonly ClusterPolicy[],
  request: AdmissionRequest,
  run: Run,
): Promise<CallResult> {
  const concerned = validators.filter((policy) => concerns(policy, request));
  const turns = new Turns();
  const running = concerned.map(
    (one) => one.bound.declaration.bounded && turns.count(run(one, request)),
  );
  for (const [at, validator] of concerned.entries()) {
    if (running[at]) continue;
    if (!turns.isClear) await turns.next();
    running[at] = turns.count(run(validator, request));
  }
  const answers = running.filter((one) => !!one);
  return { decisions: await allOf(answers), patch: [] };
}
