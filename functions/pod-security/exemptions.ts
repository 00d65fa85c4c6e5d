import * as z from 'zod/mini';
import {
  dnsLabel,
  expiry,
  imagePrefix,
  isImageUnder,
  isPlaceholderImage,
  type KubernetesObject,
  type PodContainer,
  parseImage,
} from '../../shared/index.ts';
import { type Finding, remembering } from '../../shared/pod-security/control.ts';
import { CONTROLS } from '../../shared/pod-security/controls.ts';
import { expiryOf, matchesAny } from '../../shared/policy/exemptions.ts';

export function someOf<S extends z.core.$ZodType>(item: S, description: string) {
  return z.optional(z.array(item).check(z.minLength(1))).check(z.describe(description));
}

export const exemption = z
  .strictObject({
    reason: z
      .string()
      .check(z.minLength(1), z.describe('Why the exemption exists. It is logged with each use.')),
    controls: someOf(z.enum(Object.keys(CONTROLS)), 'Excuse only these controls.'),
    images: someOf(imagePrefix, 'Excuse only containers whose image is at or below one of these.'),
    containers: someOf(
      dnsLabel,
      'Excuse only containers with these names. Remember that anyone can choose a name.',
    ),
    namespaces: someOf(dnsLabel, 'Apply only in these namespaces.'),
    clusters: someOf(z.string(), 'Apply only in these entries of `clusters`.'),
    expires: z
      .optional(expiry)
      .check(
        z.describe(
          'When the exemption ends. Give a time, or a date, which lasts to the end of that day in UTC.',
        ),
      ),
  })
  .check(
    z.refine(
      ({ controls, images, containers }) => Boolean(controls ?? images ?? containers),
      'needs controls, images or containers',
    ),
  );

type Exemption = z.output<typeof exemption>;

export function inForce(exemptions: Exemption[], cluster: string, namespace = ''): Exemption[] {
  return exemptions.filter(
    (each) =>
      Date.now() < expiryOf(each) &&
      matchesAny(each.clusters, [cluster]) &&
      (each.namespaces?.includes(namespace) ?? true),
  );
}

/**
 * For a control, the reasons for which a finding is excused: none, unless every container that gains
 * by it is covered. Otherwise adding one exempt image to a Pod would give the rest the host's network.
 */
export function excusesIn(object: KubernetesObject, exemptions: Exemption[]) {
  const covering = remembering((entry: PodContainer) =>
    exemptions.filter((each) => covers(each, entry, object)),
  );
  return (control: string) =>
    remembering((containers: Finding['containers']): string[] => {
      const reasons = containers.map(
        (entry) =>
          covering(entry).find(({ controls }) => controls?.includes(control) ?? true)?.reason,
      );
      return reasons.every((reason) => reason !== undefined) ? [...new Set(reasons)] : [];
    });
}

function covers(
  { images, containers }: Exemption,
  { container }: PodContainer,
  object: KubernetesObject,
): boolean {
  if (containers && !containers.includes(container.name)) return false;
  // Which image replaces a placeholder is known only in the Pod, which is judged in its turn.
  if (!images || isPlaceholderImage(container.image, object)) return true;
  const image = parseImage(String(container.image ?? ''));
  return image !== undefined && images.some((prefix) => isImageUnder(image, prefix));
}
