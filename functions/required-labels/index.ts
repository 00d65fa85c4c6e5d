import type { ObjectMeta } from 'kubernetes-types/meta/v1.js';
import * as z from 'zod/mini';
import {
  ConfigMap,
  defineValidator,
  Ingress,
  isManagedWorkload,
  labelChangesOf,
  labelKey,
  Namespace,
  ownValue,
  PersistentVolumeClaim,
  Pod,
  podIn,
  type Resource,
  regularExpression,
  Service,
  ServiceAccount,
  workloads,
} from '../../shared/index.ts';

const RESOURCES: Resource[] = [
  Pod,
  ...workloads,
  Namespace,
  Service,
  Ingress,
  ConfigMap,
  PersistentVolumeClaim,
  ServiceAccount,
];

/** The control plane makes these without labels, and needs them. `*` is every namespace. */
const AUTOMATIC = [
  'ServiceAccount */default',
  'ConfigMap */kube-root-ca.crt',
  'Service default/kubernetes',
  'Namespace default/default',
  'Namespace kube-public/kube-public',
];

/** A write to a subresource can change labels too. */
function withSubresources(resource: Resource): Resource[] {
  if (resource === ConfigMap || resource === ServiceAccount) return [resource];
  const finalize = resource === Namespace ? [labelChangesOf(resource, 'finalize')] : [];
  return [resource, labelChangesOf(resource), ...finalize];
}

export default defineValidator({
  description: 'Refuses objects that lack a label, or whose label does not match a pattern.',
  params: z
    .strictObject({
      labels: z.record(labelKey, regularExpression).check(
        z.refine((labels) => Object.keys(labels).length > 0, 'needs at least one label'),
        z.describe(
          "The required keys, each with a regular expression that its value must match. `''` allows any value.",
        ),
      ),
      kinds: z
        ._default(z.array(z.enum(RESOURCES.map(({ kind }) => kind))).check(z.minLength(1)), ['Pod'])
        .check(
          z.describe(
            "The kinds whose own labels are judged. `Pod` includes every workload's pod template.",
          ),
        ),
    })
    .check(z.meta({ examples: [{ labels: { team: '.+', tier: '^(web|batch)$' } }] })),
  on: ({ kinds }) =>
    RESOURCES.flatMap((resource) => {
      if (kinds.includes(resource.kind)) return withSubresources(resource);
      return kinds.includes('Pod') && workloads.some((one) => one === resource) ? resource : [];
    }),
  onWorkloadKinds: ({ kinds }) => kinds.includes('Pod'),
  ignoresFinalizers: true,
  validate(context) {
    const { object, name, namespace, request, params, deny, skip } = context;
    if (['*', namespace].some((where) => AUTOMATIC.includes(`${object.kind} ${where}/${name}`)))
      return skip('the control plane makes it');
    function judge({ labels }: ObjectMeta, metadataField: string) {
      for (const [key, pattern] of Object.entries(params.labels)) {
        const problem = problemOf(ownValue(labels ?? undefined, key), pattern);
        if (problem) deny(`${metadataField}.labels[${JSON.stringify(key)}]`, problem);
      }
    }
    const judgesOwn = params.kinds.includes(object.kind);
    if (judgesOwn) judge(object.metadata, 'metadata');
    if (!params.kinds.includes('Pod') || object.kind === 'Pod' || request.subResource) return;
    const pod = isManagedWorkload(context) ? undefined : podIn(context);
    if (pod) judge(pod.metadata, pod.metadataField);
    else if (!judgesOwn) skip('it has no pod template of its own to judge');
  },
});

function problemOf(value: string | undefined, pattern: string): string | undefined {
  if (value === undefined) {
    return `is not set; add it${pattern ? `, with a value that matches /${pattern}/` : ''}`;
  }
  if (new RegExp(pattern).test(value ?? '')) return undefined;
  return `${JSON.stringify(value)} does not match /${pattern}/; change it so that it does`;
}
