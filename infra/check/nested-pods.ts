import { isRecord } from '../../shared/json/values.ts';
import {
  apiVersionOf,
  isSameKind,
  type KubernetesObject,
  kindOf,
} from '../../shared/kubernetes/resource.ts';
import { templateOf } from '../../shared/pods/pod-view.ts';
import type { ClusterPolicy } from '../../shared/policy/deployed.ts';
import { findExemption } from '../../shared/policy/exemptions.ts';
import { memberOf } from '../../shared/policy/field-path.ts';
import { identityOf, labelOf } from '../../shared/policy/label.ts';
import type { AdmissionRequest } from '../../shared/review/request.ts';
import type { Admitted } from '../../shared/simulator/admit.ts';
import { matches } from '../../shared/simulator/match.ts';
import { type Result, unanswered } from '../../shared/simulator/result.ts';
import type { Simulator } from '../../shared/simulator/simulator.ts';

type Path = readonly (string | number)[];

/**
 * The results, with a `skip` from each pod policy that has not seen a pod spec inside the object.
 * In a cluster that policy would refuse the Pods later, when nobody is watching.
 */
export async function withUnseenPods(simulator: Simulator, admitted: Admitted): Promise<Result[]> {
  const { request } = admitted;
  const object = request.object as KubernetesObject;
  const podPolicies = simulator.policies.filter(({ bound }) => bound.declaration.onWorkloadKinds);
  if (podPolicies.length === 0) return admitted.results;
  const unselected = await selectingPodsAlone(simulator, podPolicies, admitted);
  const results = [...admitted.results, ...unselected];
  if (templateOf(object)) return results;
  const seen = templateOf(object, podPolicies[0]?.bound.workloadKinds);
  const podSpec = find(object, isPodSpec, seen?.template.spec);
  const path = podSpec ?? find(object, isLoneContainer, seen?.template.spec);
  if (!path) return results;
  const byName = new Map(results.map((result) => [identityOf(result), result]));
  for (const policy of podPolicies) {
    const name = identityOf(labelOf(policy));
    const given = byName.get(name);
    if (given?.unanswered || !(await wouldJudge(simulator, policy, request))) continue;
    const reason = `the containers at ${fieldOf(path)} were not judged; ${remedy(policy, request, path, Boolean(seen) || !podSpec)}`;
    const skip = unanswered(policy, 'not-run', reason);
    const objects = given?.verdict === 'deny' || given?.verdict === 'warn';
    byName.set(name, { ...given, ...skip, ...(objects && given), reason });
  }
  return [...byName.values()];
}

/** A `skip` from each policy that is not sent the workload, and will be sent its Pods. */
async function selectingPodsAlone(
  simulator: Simulator,
  policies: readonly ClusterPolicy[],
  { request, results }: Admitted,
): Promise<Result[]> {
  const object = request.object as KubernetesObject;
  const found = templateOf(object, policies[0]?.bound.workloadKinds);
  if (!found?.prefix) return [];
  const metadata = { ...object.metadata, labels: found.template.metadata?.labels };
  const labelledAsPods = { ...request, object: { ...object, metadata } };
  const skips: Result[] = [];
  for (const policy of policies) {
    const isSilent = !results.some((result) => identityOf(result) === identityOf(labelOf(policy)));
    if (policy.bound.policy.type === 'mutator' || !isSilent) continue;
    if ((await matches(simulator, policy, labelledAsPods).catch(() => false)) !== true) continue;
    const reason = `the policy selects the labels of its Pods, and not its own; give the ${object.kind} those labels too`;
    skips.push(unanswered(policy, 'not-run', reason));
  }
  return skips;
}

/** The first such thing that is not, or inside, `except`. */
function find(object: KubernetesObject, isIt: typeof isPodSpec, except: unknown): Path | undefined {
  function search(value: unknown, key?: string | number): Path | undefined {
    if (typeof value !== 'object' || value === null || value === except) return undefined;
    if (isIt(value, key)) return [];
    for (const step of Array.isArray(value) ? value.keys() : Object.keys(value)) {
      const rest = search(memberOf(value, String(step)), step);
      if (rest) return [step, ...rest];
    }
    return undefined;
  }
  return search({ ...object, metadata: undefined, status: undefined });
}

/** An operator may fill in the image, but what is called a spec is then still meant for a Pod. */
function isPodSpec(value: object, key: string | number | undefined): boolean {
  return ['containers', 'initContainers'].some((list) => {
    const containers = memberOf(value, list);
    const isContainer = (item: unknown) =>
      isRecord(item) && ('image' in item || 'securityContext' in item || key === 'spec');
    return Array.isArray(containers) && containers.some(isContainer);
  });
}

/** Such as a step of a pipeline, from which a controller builds a Pod. */
function isLoneContainer(value: object): boolean {
  const runs = ['securityContext', 'command', 'args', 'script'].some((key) => key in value);
  return runs && typeof memberOf(value, 'image') === 'string';
}

/** Whether the policy would get the object, if its kind were one of the `workloadKinds`. */
async function wouldJudge(simulator: Simulator, policy: ClusterPolicy, request: AdmissionRequest) {
  const { bound } = policy;
  if (findExemption(bound.exemptions, request, simulator.place.cluster)) return false;
  const plural = request.resource?.resource ?? '';
  const target = { ...request.kind, plural, scope: '*', operations: ['CREATE'] } as const;
  const widened = { ...policy, bound: { ...bound, targets: [target] } };
  return (await matches(simulator, widened, request).catch(() => true)) !== false;
}

function fieldOf(path: Path): string {
  const steps = path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${step}`));
  return steps.join('').slice(1) || 'the top';
}

function remedy(
  policy: ClusterPolicy,
  request: AdmissionRequest,
  path: Path,
  isOutOfReach: boolean,
) {
  const { kind, resource } = request;
  const template = fieldOf(path.slice(0, -1));
  const canBeNamed = path.length > 1 && path.at(-1) === 'spec' && /^[\w.-]+$/.test(template);
  if (isOutOfReach || !canBeNamed)
    return 'workloadKinds cannot reach them, so check a Pod that is made from them';
  if (policy.bound.workloadKinds.some((entry) => isSameKind(kindOf(entry), kind))) {
    return `in workloadKinds, set the template of ${kind.kind} to ${template}`;
  }
  const plural = resource?.resource ?? '<its plural>';
  return `add { apiVersion: ${apiVersionOf(kind)}, kind: ${kind.kind}, plural: ${plural}, template: ${template} } to workloadKinds`;
}
