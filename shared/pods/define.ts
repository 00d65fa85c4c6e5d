import type * as z from 'zod/mini';
import { copyJson } from '../json/values.ts';
import type { ObjectOf, Resource } from '../kubernetes/resource.ts';
import { Pod, PodEphemeralContainers, PodResize, workloads } from '../kubernetes/resources.ts';
import type { MutateContext, ValidateContext } from '../policy/context.ts';
import type { FromParams, PolicyDeclaration } from '../policy/declaration.ts';
import { defineMutator, defineValidator, type Mutator, type Validator } from '../policy/define.ts';
import { editTemplate } from './edit-template.ts';
import { describeKeptLabel, keptLabelsOf, restoreLabels } from './kept-labels.ts';
import { isManagedWorkload, isMirrorPod } from './ownership.ts';
import { type PodTemplate, type PodView, podIn, templateOf, viewOf } from './pod-view.ts';

type Schema = z.core.$ZodType;
type NoParams = z.ZodMiniObject<Record<never, never>>;
type PodOrWorkload = ObjectOf<typeof Pod | (typeof workloads)[number]>;
type WithPod<Context> = (context: Context & { readonly pod: PodView }) => void | Promise<void>;

type Options<S extends Schema, Without extends keyof PolicyDeclaration> = FromParams<
  Omit<PolicyDeclaration, 'on' | 'onWorkloadKinds' | Without>,
  z.output<S>
> & { readonly description?: string; readonly params?: S };

const MANAGED = 'a controller owns it, so its owner and its Pods are judged in its place';
const NO_TEMPLATE = 'it has no pod template';

/**
 * A rule about pod specs. It judges Pods, the template of every workload that no controller owns,
 * `kubectl debug` and resizes.
 * @example
 * export default definePodValidator({
 *   validate({ pod, deny }) {
 *     for (const { container, field, label } of pod.containers) {
 *       if (container.tty) deny(`${field}.tty`, `is true in ${label}; remove it`);
 *     }
 *   },
 * });
 */
export function definePodValidator<S extends Schema = NoParams>(
  options: Options<S, 'reinvocationPolicy' | 'anyOf'> & {
    validate: WithPod<ValidateContext<PodOrWorkload, z.output<S>>>;
  },
): Validator<PodOrWorkload, S> {
  return defineValidator({
    ...options,
    on: [Pod, PodEphemeralContainers, PodResize, ...workloads],
    onWorkloadKinds: true,
    validate(context) {
      if (isManagedWorkload(context)) return context.skip(MANAGED);
      const pod = podIn(context);
      // Not a copy, which would have the context make its `signal`.
      return pod ? options.validate(Object.assign(context, { pod })) : context.skip(NO_TEMPLATE);
    },
  });
}

/**
 * An edit to pod specs. It reaches every new Pod and debug container. It reaches a workload's
 * template too, so that validators see it there, wherever that cannot start a fight or a rollout.
 * @example
 * export default definePodMutator({
 *   mutate({ pod }) {
 *     pod.spec.automountServiceAccountToken ??= false;
 *   },
 * });
 */
export function definePodMutator<S extends Schema = NoParams>(
  options: Options<S, 'ratchet' | 'operations'> & {
    mutate: WithPod<MutateContext<PodOrWorkload, z.output<S>>>;
  },
): Mutator<PodOrWorkload, S> {
  return defineMutator({
    ...options,
    on: [Pod, PodEphemeralContainers, ...workloads.map(withUpdates)],
    onWorkloadKinds: true,
    async mutate(context) {
      const { object, oldObject, request, workloadKinds } = context;
      if (isManagedWorkload(context)) return context.skip(MANAGED);
      if (isMirrorPod(object)) return context.skip('it only mirrors a static Pod');
      const found = templateOf(object, workloadKinds);
      if (!found) return context.skip(NO_TEMPLATE);
      const { template, prefix } = found;
      const edit = (pod: PodView) => options.mutate({ ...context, pod });
      if (request.subResource) {
        return edit(newDebugContainers(template, oldObject && templateOf(oldObject)?.template));
      }
      if (!prefix) return editPod(template, edit, context.warn);
      const quiet = { ...context, warn() {}, skip() {}, log() {} };
      return editTemplate(context, found, {
        edit: (draft) => edit(viewOf(draft, prefix)),
        tryOut: (draft) => options.mutate({ ...quiet, pod: viewOf(draft, prefix) }),
      });
    },
  });
}

async function editPod(
  pod: PodTemplate,
  edit: (pod: PodView) => void | Promise<void>,
  warn: (message: string) => void,
): Promise<void> {
  const kept = keptLabelsOf(pod);
  const labels = { ...pod.metadata?.labels };
  await edit(viewOf(pod));
  for (const key of restoreLabels(pod.metadata ?? {}, labels, [...kept.keys()])) {
    warn(describeKeptLabel('metadata', key, `${kept.get(key)}`));
  }
}

function withUpdates(workload: Resource<PodOrWorkload>): Resource<PodOrWorkload> {
  return { ...workload, operations: ['CREATE', 'UPDATE'] };
}

/**
 * A view in which only the containers that `kubectl debug` adds can be edited. The API server
 * refuses any other change to a running Pod, so the rest is a copy, and edits to it are dropped.
 */
function newDebugContainers({ metadata, spec }: PodTemplate, stored?: PodTemplate): PodView {
  const present = new Set(stored?.spec?.ephemeralContainers?.map(({ name }) => name));
  const live = viewOf({ spec });
  const containers = live.containers.filter(
    ({ list, container }) => list === 'ephemeralContainers' && !present.has(container.name),
  );
  const labels = new Set(containers.map(({ label }) => label));
  return {
    ...viewOf(copyJson({ metadata, spec })),
    containers,
    images: live.images.filter(({ label }) => labels.has(label)),
  };
}
