import {
  changedImages,
  type Image,
  isPlaceholderImage,
  type KubernetesObject,
  type PodImage,
  type PodView,
  parseImage,
  type RegistryClient,
} from '../../shared/index.ts';
import { createAwsRegistryClient } from '../../shared/registry/aws.ts';
import { boundedCache } from '../../shared/registry/cache.ts';
import { isImageAmong } from '../../shared/registry/ecr-names.ts';
import type { Params, Rule } from './params.ts';

/** Each costs several calls. Without a limit, a Pod could run the function out of time at will. */
export const MOST_IMAGES = 50;
const MOST_CLIENTS = 20;
const clients = boundedCache<RegistryClient>(MOST_CLIENTS);

/** One reference that a rule covers, with every place that names it. */
export interface Covered {
  readonly reference: string;
  readonly image: Image;
  readonly uses: PodImage[];
}

export function covers({ images, except = [] }: Rule, image: Image): boolean {
  return isImageAmong(image, images) && !isImageAmong(image, except);
}

/** Of the images that the request brings in. */
export function coveredImages(
  pod: PodView,
  context: { object: KubernetesObject; oldObject?: KubernetesObject; params: Params },
): Covered[] {
  const found = new Map<string, Covered>();
  for (const use of changedImages(pod, context.oldObject)) {
    const { reference } = use;
    const image = !isPlaceholderImage(reference, context.object) && parseImage(reference);
    if (!image || !context.params.rules.some((rule) => covers(rule, image))) continue;
    const covered = found.get(reference) ?? { reference, image, uses: [] };
    covered.uses.push(use);
    found.set(reference, covered);
  }
  return [...found.values()];
}

/** All that may be contacted. */
export function reachOf({ rules, registries: hosts }: Params) {
  const registries = rules.flatMap(({ images, signatureRepository }) =>
    images.concat(signatureRepository ?? []),
  );
  return { registries, hosts };
}

/** By value, since a mutator gets a new copy of its params on each call. */
export function clientFor(params: Params): RegistryClient {
  const reach = reachOf(params);
  const key = JSON.stringify(reach);
  const client = clients.get(key) ?? createAwsRegistryClient(reach);
  clients.set(key, client, { until: Infinity });
  return client;
}
