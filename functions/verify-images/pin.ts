// Templates are left alone: a GitOps tool would see a digest there as drift, and undo it.
import { isUnavailable } from '../../shared/errors/unavailable.ts';
import {
  defineMutator,
  isMirrorPod,
  isRegistryRefusal,
  Pod,
  PodEphemeralContainers,
  type PodImage,
  podOf,
  registrySignal,
} from '../../shared/index.ts';
import { registryPermissions } from '../../shared/registry/aws.ts';
import { params } from './params.ts';
import { type Covered, clientFor, coveredImages, MOST_IMAGES, reachOf } from './registries.ts';

export const pin = defineMutator({
  description: "Adds to each of a Pod's tags the digest that it has now.",
  params,
  on: [Pod, PodEphemeralContainers],
  operations: ['CREATE', 'UPDATE'],
  // Another mutator may add a container, or point an image at a mirror.
  reinvocationPolicy: 'IfNeeded',
  aws: (given) => registryPermissions(reachOf(given)),
  readsRegistries: true,
  bounded: true,
  ignoresFinalizers: true,
  async mutate(context) {
    const { object, oldObject, params, skip } = context;
    const pod = podOf(object);
    if (!pod) return skip('it has no pod spec');
    if (isMirrorPod(object)) return skip('it only mirrors a static Pod');
    const stored = new Map(podOf(oldObject)?.images.map((each) => [each.label, each.reference]));
    const tagged = coveredImages(pod, context)
      .filter(({ image }) => !image.digest)
      .map((each) => ({ ...each, uses: each.uses.filter((use) => !restorePin(use, stored)) }))
      .filter(({ uses }) => uses.length > 0);
    // The validator refuses so many, and says why.
    if (tagged.length > MOST_IMAGES) return;

    const signal = registrySignal(context);
    const pinOne = async ({ reference, image, uses }: Covered) => {
      const digest = await clientFor(params).digestOf(image, signal);
      for (const use of digest ? uses : []) use.replace(`${reference}@${digest}`);
      return digest;
    };
    const results = await Promise.allSettled(tagged.map(pinOne));
    const isAnyPinned = results.some((result) => result.status === 'fulfilled' && result.value);
    // A tag that stays is the validator's to explain. Throwing would also discard the other pins,
    // and under `Ignore` have a Pod denied for images whose registry is well.
    const canWait = (error: unknown) =>
      isRegistryRefusal(error) || (isAnyPinned && isUnavailable(error));
    for (const result of results) {
      if (result.status === 'rejected' && !canWait(result.reason)) throw result.reason;
    }
  },
});

/** Applying a Pod again brings back its bare tags. A new digest would restart the container. */
function restorePin({ label, reference, replace }: PodImage, stored: Map<string, string>): boolean {
  const before = stored.get(label);
  if (!before?.startsWith(`${reference}@`)) return false;
  replace(before);
  return true;
}
