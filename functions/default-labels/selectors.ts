// Keeps a default label from parting an object from the controller that selects it.
import type { LabelSelectorRequirement } from 'kubernetes-types/meta/v1.js';
import {
  DaemonSet,
  isManagedWorkload,
  Job,
  jsonEqual,
  type KubernetesObject,
  type MutateContext,
  Pod,
  ReplicaSet,
  type Resource,
  StatefulSet,
} from '../../shared/index.ts';
import { isSameKind, kindOf } from '../../shared/kubernetes/resource.ts';
import {
  describeKeptLabel,
  keptLabelsOf,
  keysThatUnmatch,
  markedIn,
  markKeptLabels,
  SELECTOR_NEEDS_IT,
  selectorOf,
} from '../../shared/pods/kept-labels.ts';
import { type PodTemplate, templateOf } from '../../shared/pods/pod-view.ts';

type Context = MutateContext<
  KubernetesObject,
  { labels: Record<string, string>; readOwners: boolean }
>;

/** A ReplicationController selects by equality alone, which no added label can break. */
export const POD_OWNERS: Resource[] = [ReplicaSet, StatefulSet, DaemonSet, Job];

/** The defaults that this object itself must go without, each with the reason. */
export async function labelsToLeaveOut(context: Context): Promise<Map<string, string>> {
  const { object, params } = context;
  const reasons = is(object, Pod) ? keptLabelsOf(object) : new Map<string, string>();
  const { labels } = object.metadata;
  const selector = await selectorOver(context);
  for (const key of keysThatUnmatch(selector, labels, { ...params.labels, ...labels })) {
    reasons.set(key, SELECTOR_NEEDS_IT);
  }
  return reasons;
}

/** The selector that the object has to go on matching, as far as it can be known. */
async function selectorOver(context: Context): Promise<LabelSelectorRequirement[]> {
  const { object, namespace, cluster, workloadKinds, params } = context;
  // Its own selector repeats its owner's, and a Deployment may adopt a ReplicaSet later.
  if (isManagedWorkload(context) || is(object, ReplicaSet))
    return selectorOf(object, workloadKinds);
  const reference = object.metadata.ownerReferences?.find(({ controller }) => controller);
  const resource = reference && POD_OWNERS.find((each) => is(reference, each));
  if (!params.readOwners || !resource) return [];
  const owner = await cluster.get(resource, { namespace, name: reference.name });
  return owner?.metadata.uid === reference.uid ? selectorOf(owner, workloadKinds) : [];
}

/** Notes in a workload's template which defaults its selector rules out, for its Pods to carry. */
export function protectPods(context: Context): void {
  const { object, workloadKinds, params, warn } = context;
  if (is(object, Pod)) return;
  const selector = selectorOf(object, workloadKinds);
  const found = templateOf(object, workloadKinds);
  if (!found) return;
  const { template, prefix } = found;
  const labels = template.metadata?.labels;
  const keys = keysThatUnmatch(selector, labels, { ...params.labels, ...labels });
  if (keys.length === 0) return;
  markKeptLabels(template, markable(context, template, keys));
  const marked = markedIn(template.metadata);
  for (const key of keys) {
    warn(
      marked.includes(key) || params.readOwners
        ? describeKeptLabel(`${prefix}metadata`, key, SELECTOR_NEEDS_IT)
        : `the selector rules out the label ${JSON.stringify(key)}, which this ${object.kind}'s Pods will get, so its controller would let each go once; apply its owner again or recreate it, or have readOwners turned on`,
    );
  }
}

/** Those of the keys that can be written to the template now. */
function markable(context: Context, template: PodTemplate, keys: string[]): string[] {
  const { object, oldObject, workloadKinds, params } = context;
  // A Deployment would keep replacing a ReplicaSet whose template is not its own.
  if (is(object, ReplicaSet) && isManagedWorkload(context)) return [];
  const stored = oldObject && templateOf(oldObject, workloadKinds)?.template;
  if (!stored) return keys;
  if (is(object, Job)) return markedIn(stored.metadata);
  // A mark restarts the workload. That is worth it only where its next Pod would start the loop.
  const isNeeded = !params.readOwners && !object.metadata.deletionTimestamp;
  return isNeeded || !jsonEqual(template, stored) ? keys : [];
}

function is(object: Pick<KubernetesObject, 'apiVersion' | 'kind'>, resource: Resource): boolean {
  return isSameKind(kindOf(object), resource);
}
