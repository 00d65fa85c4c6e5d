import type * as core from 'kubernetes-types/core/v1.js';
import type { ObjectMeta } from 'kubernetes-types/meta/v1.js';
import { isRecord } from '../json/values.ts';
import {
  isSameKind,
  type KubernetesObject,
  kindOf,
  type WorkloadKind,
} from '../kubernetes/resource.ts';
import { CronJob, Pod, workloads } from '../kubernetes/resources.ts';

/** With the fields that are newer than the published types. */
export interface PodSpec extends core.PodSpec {
  resources?: core.ResourceRequirements;
  volumes?: (core.Volume & { image?: { reference?: string; pullPolicy?: string } })[];
}

/** A container of any of the three lists, and where it is. */
export interface PodContainer {
  readonly container: core.Container;
  readonly list: (typeof CONTAINER_LISTS)[number];
  /** Such as `spec.template.spec.initContainers[0]`. */
  readonly field: string;
  /** For messages: `container "app"`. */
  readonly label: string;
}

/** An image that a Pod pulls, and where it is named. */
export interface PodImage {
  readonly reference: string;
  readonly field: string;
  /** For messages: `container "app"` or `volume "model"`. */
  readonly label: string;
  /** `Always`, `IfNotPresent` or `Never`, where it is stated. */
  readonly pullPolicy?: string;
  /** For mutators. */
  replace(reference: string): void;
}

/** A Pod, or the pod template of a workload. Editing it edits the object. */
export interface PodView {
  readonly metadata: ObjectMeta;
  readonly spec: PodSpec;
  /** Such as `spec.template.metadata`. */
  readonly metadataField: string;
  readonly specField: string;
  /** Init, regular and ephemeral containers. */
  readonly containers: readonly PodContainer[];
  /** Of those containers, and of image volumes. */
  readonly images: readonly PodImage[];
}

export interface PodTemplate {
  metadata?: ObjectMeta;
  spec?: PodSpec;
}

export interface FoundTemplate {
  readonly template: PodTemplate;
  readonly prefix: string;
}

const LONGEST_LABEL = 255;
const CONTAINER_LISTS = ['initContainers', 'containers', 'ephemeralContainers'] as const;

/** `undefined` unless the object is a Pod or a built-in workload, and has a pod spec. */
export function podOf(object: KubernetesObject | undefined): PodView | undefined {
  return object && podIn({ object, workloadKinds: [] });
}

/** Like `podOf`, for the object of a policy's context, which may also be of the `workloadKinds`. */
export function podIn(context: {
  readonly object: KubernetesObject;
  readonly workloadKinds: readonly WorkloadKind[];
}): PodView | undefined {
  const found = templateOf(context.object, context.workloadKinds);
  return found && viewOf(found.template, found.prefix);
}

/** The part of the object that is shaped like a Pod, and the start of its field paths. */
export function templateOf(
  object: KubernetesObject,
  workloadKinds: readonly WorkloadKind[] = [],
): FoundTemplate | undefined {
  const custom = workloadKinds.find((each) => isSameKind(kindOf(each), kindOf(object)));
  const path = pathToTemplate(object) ?? custom?.template.split('.');
  return path && templateAt(object, path);
}

function templateAt(object: KubernetesObject, path: readonly string[]): FoundTemplate | undefined {
  const template = path.reduce<unknown>((at, key) => (isRecord(at) ? at[key] : undefined), object);
  if (!isRecord(template) || !isRecord(template.spec)) return undefined;
  return { template, prefix: path.map((key) => `${key}.`).join('') };
}

function pathToTemplate(object: KubernetesObject): string[] | undefined {
  const kind = kindOf(object);
  if (isSameKind(kind, Pod)) return [];
  if (isSameKind(kind, CronJob)) return ['spec', 'jobTemplate', 'spec', 'template'];
  return workloads.some((each) => isSameKind(kind, each)) ? ['spec', 'template'] : undefined;
}

export function viewOf({ metadata, spec = { containers: [] } }: PodTemplate, prefix = ''): PodView {
  const specField = `${prefix}spec`;
  const containers = CONTAINER_LISTS.flatMap((list) =>
    listAt(spec[list], `${specField}.${list}`).map((container, at) => ({
      container,
      list,
      field: `${specField}.${list}[${at}]`,
      label: labelOf('container', container.name),
    })),
  );
  return {
    metadata: metadata ?? {},
    spec,
    metadataField: `${prefix}metadata`,
    specField,
    containers,
    images: [...containers.map(containerImage), ...volumeImages(spec, specField)],
  };
}

/** Nothing bounds a name in a custom kind's template, and each violation repeats it. */
function labelOf(what: string, name: string | undefined): string {
  if (name === undefined) return `a ${what} without a name`;
  return `${what} ${String(JSON.stringify(name)).slice(0, LONGEST_LABEL)}`;
}

/** The API server has checked this, but nothing has checked a manifest that is judged offline. */
function listAt<T>(list: T[] | undefined, field: string): T[] {
  const items = list ?? [];
  if (Array.isArray(items) && items.every(isRecord)) return items;
  throw new TypeError(`${field} must be a list of objects`);
}

function containerImage({ container, field, label }: PodContainer): PodImage {
  return {
    reference: String(container.image ?? ''),
    field: `${field}.image`,
    pullPolicy: container.imagePullPolicy,
    label,
    replace(reference) {
      container.image = reference;
    },
  };
}

function volumeImages({ volumes }: PodSpec, specField: string): PodImage[] {
  return listAt(volumes, `${specField}.volumes`).flatMap(({ name, image }, at) => {
    // A template may leave the reference for something else to fill in.
    if (!image?.reference) return [];
    return {
      reference: String(image.reference),
      field: `${specField}.volumes[${at}].image.reference`,
      label: labelOf('volume', name),
      pullPolicy: image.pullPolicy,
      replace(reference: string) {
        image.reference = reference;
      },
    };
  });
}

/** The images that a request brings in: on UPDATE, those that the stored object lacks. */
export function changedImages(pod: PodView, oldObject: KubernetesObject | undefined): PodImage[] {
  const found = oldObject && templateAt(oldObject, pod.specField.split('.').slice(0, -1));
  const stored = new Map(
    found && viewOf(found.template).images.map(({ label, reference }) => [label, reference]),
  );
  return pod.images.filter(({ label, reference }) => stored.get(label) !== reference);
}
