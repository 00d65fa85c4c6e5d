import * as z from 'zod/mini';
import {
  changedImages,
  defineMutator,
  formatImage,
  type Image,
  imagePrefix,
  isImageUnder,
  isMirrorPod,
  Pod,
  PodEphemeralContainers,
  type PodImage,
  parseImage,
  podOf,
} from '../../shared/index.ts';
import { canonicalPrefix } from '../../shared/kubernetes/image.ts';
import { PLACEHOLDER_IMAGE } from '../../shared/pods/placeholders.ts';

/** Container runtimes refuse a longer one. */
const LONGEST_NAME = 255;

const registry = imagePrefix.check(
  z.refine((host) => !/\/./.test(host), 'must be a host, without a path'),
);
const target = imagePrefix.check(
  z.refine((prefix) => !prefix.includes('*'), 'must name one mirror, without "*"'),
);

// Templates are left alone: a GitOps tool would see another image there as drift, and undo it.
export default defineMutator({
  description: "Points each Pod's images at a mirror, and keeps their tags and digests.",
  on: [Pod, PodEphemeralContainers],
  // An image may change in a running Pod, and applying a bare Pod again would put the old one back.
  operations: ['CREATE', 'UPDATE'],
  reinvocationPolicy: 'IfNeeded',
  params: z
    .strictObject({
      mirrors: z.record(registry, target).check(
        z.refine((mirrors) => Object.keys(mirrors).length > 0, 'needs at least one registry'),
        z.refine((mirrors) => {
          const sources = Object.keys(mirrors).map(canonicalPrefix);
          const all = [...sources, ...new Set(Object.values(mirrors).map(canonicalPrefix))];
          const valid = all.filter(Boolean);
          return new Set(valid).size === valid.length;
        }, 'names a registry twice, or as both a source and a mirror'),
        z.describe(
          'The `host` or `host/path` that replaces each registry. `nginx` is `docker.io/library/nginx`, and keeps its `library/`.',
        ),
      ),
    })
    .check(z.meta({ examples: [{ mirrors: { 'docker.io': 'mirror.example.com/hub' } }] })),
  bounded: true,
  ignoresFinalizers: true,
  namesObjectInWarnings: true,
  mutate({ object, oldObject, params, warn, skip }) {
    const pod = podOf(object);
    if (!pod) return skip('it has no pod spec');
    if (isMirrorPod(object)) return skip('it only mirrors a static Pod');
    // A new image restarts its container, so those that are running stay as they are.
    for (const image of changedImages(pod, oldObject)) {
      const { reference, field, label } = image;
      const mirrored = mirror(reference, params.mirrors);
      if (!mirrored) continue;
      const obstacle = obstacleTo(image, mirrored);
      if (!obstacle) image.replace(formatImage(mirrored));
      else
        warn(
          `${field}: ${JSON.stringify(reference)} in ${label} is not mirrored, since ${obstacle}`,
        );
    }
  },
});

function mirror(reference: string, mirrors: Record<string, string>): Image | undefined {
  const image = parseImage(reference);
  // A mirror may live in a registry that is itself mirrored.
  if (!image || Object.values(mirrors).some((to) => isImageUnder(image, to))) return undefined;
  const sources = Object.entries(mirrors).filter(([from]) => isImageUnder(image, from));
  // A registry's own name goes before another name for it, and before a wildcard.
  const [, to] =
    sources.find(([from]) => canonicalPrefix(from) === image.registry) ?? sources[0] ?? [];
  return to ? { ...image, registry: canonicalPrefix(to) ?? to } : undefined;
}

function obstacleTo({ reference, pullPolicy }: PodImage, mirrored: Image): string | undefined {
  if (reference === PLACEHOLDER_IMAGE) return 'it is a placeholder for an injector to fill in';
  if (/^sha256:[a-f0-9]{64}$/.test(reference)) return 'it is the ID of an image on the node';
  if (pullPolicy === 'Never') return 'its pull policy is Never, and the node holds it by this name';
  if (`${mirrored.registry}/${mirrored.repository}`.length > LONGEST_NAME) {
    return `its name in the mirror would pass ${LONGEST_NAME} characters`;
  }
  return undefined;
}
