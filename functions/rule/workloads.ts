// A rule about Pods, applied to each workload as to the Pod that its template would make.
import { replaceContents } from '../../shared/admission-policies/mutate.ts';
import type { KubernetesObject } from '../../shared/kubernetes/resource.ts';
import { type PodSpec, type PodView, podIn } from '../../shared/pods/pod-view.ts';
import type { MutateContext, ValidateContext } from '../../shared/policy/context.ts';
import type { Rule } from './judge.ts';

type Context = MutateContext<KubernetesObject, unknown>;
type WithPod<C> = C & { readonly pod: PodView };
type Pod = KubernetesObject & { spec?: PodSpec };

function asPod(owner: KubernetesObject, pod: PodView, namespace: string | undefined): Pod {
  if (owner.kind === 'Pod' && owner.apiVersion === 'v1') return owner;
  const metadata = { ...pod.metadata, ...(namespace && { namespace }) };
  return { apiVersion: 'v1', kind: 'Pod', metadata, spec: pod.spec };
}

function seenAsPod<C extends WithPod<Context>>(context: C) {
  const { object, oldObject, pod, namespace, workloadKinds } = context;
  const stored = oldObject && podIn({ object: oldObject, workloadKinds });
  return {
    ...context,
    object: asPod(object, pod, namespace),
    oldObject: stored && asPod(oldObject, stored, namespace),
  };
}

export function validatePod(
  rule: Rule,
  context: WithPod<ValidateContext<KubernetesObject, unknown>>,
) {
  const prefix = context.pod.specField.slice(0, -'spec'.length);
  return rule.validate(seenAsPod(context), { prefix, extra: { workload: context.object } });
}

export async function mutatePod(rule: Rule, context: WithPod<Context>): Promise<void> {
  const { pod, request } = context;
  const seen = seenAsPod(context);
  const edited: Pod = await rule.mutated(seen, { extra: { workload: context.object } });
  if (edited === seen.object) return;
  if (request.subResource) {
    // Of a running Pod, only the containers that `kubectl debug` adds can be edited.
    for (const { container } of pod.containers) {
      const wanted = edited.spec?.ephemeralContainers?.find(({ name }) => name === container.name);
      replaceContents(container, wanted ?? container);
    }
    return;
  }
  // A template was only lent its workload's namespace.
  const { namespace: _, ...metadata } = edited.metadata;
  const { namespace } = pod.metadata;
  replaceContents(pod.metadata, { ...metadata, ...(namespace !== undefined && { namespace }) });
  replaceContents(pod.spec, edited.spec ?? {});
}
