import type { KubernetesObject } from '../../shared/kubernetes/resource.ts';
import type { Match } from '../../shared/policy/conditions.ts';
import type { ClusterPolicy } from '../../shared/policy/deployed.ts';
import { labelOf, titleOf } from '../../shared/policy/label.ts';
import { reasonToSkip } from '../../shared/policy/scope.ts';
import type { AdmissionRequest } from '../../shared/review/request.ts';
import { runMutators } from '../../shared/simulator/admit.ts';
import { readingCluster } from '../../shared/simulator/live.ts';
import { matches } from '../../shared/simulator/match.ts';
import { withGeneratedName } from '../../shared/simulator/request.ts';
import type { Simulator } from '../../shared/simulator/simulator.ts';
import { type CreationOptions, creationRequests } from './creation.ts';

/** What an API server would send to some policies when a manifest is created. */
export interface Invocation {
  readonly request: AdmissionRequest;
  /** Those of them that it would call. */
  readonly called: readonly string[];
  /** Why it would not call the others, and where it might do otherwise than this. */
  readonly notes: readonly string[];
}

/** The object has its defaults, and the edits of every mutator that runs before these policies. */
export async function invocationOf(
  object: KubernetesObject,
  names: readonly string[],
  offline: Simulator,
  cluster: CreationOptions['cluster'],
): Promise<Invocation> {
  const simulator = cluster ? readingCluster(offline, cluster.transport) : offline;
  const { policies } = simulator;
  const chosen = policies.filter(({ name }) => names.includes(name));
  const mutatesAt = policies.findIndex(
    (one) => chosen.includes(one) && one.bound.policy.type === 'mutator',
  );
  const earlier = await runMutators(
    { ...simulator, policies: mutatesAt < 0 ? policies : policies.slice(0, mutatesAt) },
    await creationRequests({ simulators: [simulator], cluster })(object),
  );
  const request = mutatesAt < 0 ? withGeneratedName(earlier.request) : earlier.request;
  const notes = earlier.results
    .filter(({ unanswered }) => unanswered)
    .map((result) => `sent without the changes of ${titleOf(result)}, which gave no answer here`);
  const called: string[] = [];
  for (const name of names) {
    const policy = chosen.find((one) => one.name === name);
    const match = policy !== undefined && (await matches(simulator, policy, request));
    if (match) called.push(name);
    notes.push(...notesOn(name, policy, match, request));
  }
  return { request, called, notes };
}

function notesOn(
  name: string,
  policy: ClusterPolicy | undefined,
  match: Match,
  request: AdmissionRequest,
): string[] {
  const title = policy ? titleOf(labelOf(policy)) : name;
  if (typeof match === 'object') return [`${title} might not be called: ${match.unknown}`];
  // Most of a folder's policies are about other kinds.
  if (match || name.includes('/')) return [];
  const reason = policy ? reasonToSkip(policy.bound, request) : 'the mode is off';
  return [`${name} is not called: ${reason ?? 'its selectors or conditions do not match'}`];
}
