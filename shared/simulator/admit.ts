import { describeError } from '../errors/describe.ts';
import { runWithForecast } from '../pods/forecast.ts';
import type { ClusterPolicy } from '../policy/deployed.ts';
import { findExemption } from '../policy/exemptions.ts';
import { labelOf, titleOf } from '../policy/label.ts';
import type { AdmissionRequest } from '../review/request.ts';
import { offline } from './absent-cluster.ts';
import { matches, selectsByRequester } from './match.ts';
import { mutateInOrder } from './mutation.ts';
import { givenTo, withGeneratedName } from './request.ts';
import { byDocument, type Result, resultOf, unanswered } from './result.ts';
import type { Simulator } from './simulator.ts';

export interface Admitted {
  /** With the object as the mutators left it. */
  readonly request: AdmissionRequest;
  /** One for each policy that the request concerns. */
  readonly results: Result[];
}

/** What an API server does with a request: the mutators, a generated name, then the validators. */
export async function admit(simulator: Simulator, sent: AdmissionRequest): Promise<Admitted> {
  const mutation = await runMutators(simulator, sent);
  const request = withGeneratedName(mutation.request);
  const missed = mutation.results.filter((result) => result.unanswered);
  const caveats = missed.map((result) => `judged without the changes of ${titleOf(result)}`);
  const validation = (await runValidators(simulator, request)).map((result) =>
    caveats.length > 0 && result.verdict !== 'skip'
      ? { ...result, warnings: [...(result.warnings ?? []), ...caveats] }
      : result,
  );
  return { request, results: byDocument([...mutation.results, ...validation]) };
}

export async function runMutators(simulator: Simulator, sent: AdmissionRequest): Promise<Admitted> {
  const results = new Map<ClusterPolicy, Result>();
  const mutators = simulator.policies.filter(({ bound }) => bound.policy.type === 'mutator');
  const request = await mutateInOrder(mutators, sent, async (mutator, current) => {
    const called = await call(simulator, mutator, current);
    if (called) results.set(mutator, combined(results.get(mutator), called.result));
    return called;
  });
  return { request, results: [...results.values()] };
}

export async function runValidators(
  simulator: Simulator,
  request: AdmissionRequest,
): Promise<Result[]> {
  const results: Result[] = [];
  for (const policy of simulator.policies) {
    const called =
      policy.bound.policy.type === 'validator' && (await call(simulator, policy, request));
    if (called) results.push(called.result);
  }
  return results;
}

async function call(
  simulator: Simulator,
  policy: ClusterPolicy,
  request: AdmissionRequest,
): Promise<{ result: Result; mutated?: object } | undefined> {
  const { bound, withheld } = policy;
  const { place, requesterUnknown } = simulator;
  const match = await matches(simulator, policy, request).catch((error: unknown) => ({ error }));
  if (match === false) return undefined;
  const run = () => runIn(simulator, policy, request);
  const exemption = findExemption(bound.exemptions, request, place.cluster);
  if (exemption) {
    const { forecast } = match === true && !withheld ? await run() : {};
    const reason = `exempt: ${exemption.reason}`;
    const result = { ...labelOf(policy), verdict: 'skip', violations: [], reason } as const;
    return { result: forecast ? { ...result, verdict: 'warn', warnings: [forecast] } : result };
  }
  if (match !== true) {
    return 'error' in match
      ? { result: unanswered(policy, 'outage', describeError(match.error)) }
      : { result: unanswered(policy, 'not-run', match.unknown) };
  }
  if (withheld) return { result: unanswered(policy, 'not-run', withheld) };

  const decision = await run();
  const result = resultOf(policy, decision);
  const hasEffect = decision.violations.length + decision.patch.length > 0;
  if (requesterUnknown && hasEffect && (decision.readRequester || selectsByRequester(policy))) {
    const reason = 'the verdict depends on who created the object, which is not recorded';
    return { result: { ...result, verdict: 'skip', changes: undefined, reason } };
  }
  return { result, mutated: decision.mutated };
}

/** One policy's decision on a request that it is known to be sent. */
export function runIn(simulator: Simulator, policy: ClusterPolicy, request: AdmissionRequest) {
  const { place, connect, log, watchdog, meetsConditions } = simulator;
  const { bound, ...reading } = connect
    ? { bound: policy.bound, connect: (signal: AbortSignal) => connect(policy, signal) }
    : offline(policy.bound, simulator.knownNamespace);
  return runWithForecast(bound, givenTo(bound, request), {
    place: { ...place, function: titleOf(labelOf(policy)) },
    mode: policy.mode,
    filter: policy.filter,
    meetsConditions,
    log,
    watchdog,
    ...reading,
  });
}

/** A mutator that is called twice still has one result. */
function combined(first: Result | undefined, second: Result): Result {
  if (!first) return second;
  const changes = [...(first.changes ?? []), ...(second.changes ?? [])];
  const keepsFirst = first.verdict === 'deny' || second.verdict === 'pass';
  return { ...(keepsFirst ? first : second), ...(changes.length > 0 && { changes }) };
}
