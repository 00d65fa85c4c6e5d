import * as z from 'zod/mini';
import {
  definePodValidator,
  imagePrefix,
  isImageUnder,
  isPlaceholderImage,
  parseImage,
} from '../../shared/index.ts';

const params = z
  .strictObject({
    registries: z
      .optional(z.array(imagePrefix).check(z.minLength(1)))
      .check(
        z.describe(
          'The allowed hosts or `host/path` prefixes, matched by whole segments. In a host, `*` may stand for a region or for a label under your own domain. `nginx` counts as `docker.io/library/nginx`. Without this param, any registry is allowed.',
        ),
      ),
    forbidLatest: z
      ._default(z.boolean(), false)
      .check(z.describe('Refuse the tag `latest` and a missing tag, unless there is a digest.')),
    requireDigest: z
      ._default(z.boolean(), false)
      .check(z.describe('Refuse an image without a digest.')),
  })
  .check(
    z.refine(
      ({ registries, forbidLatest, requireDigest }) =>
        Boolean(registries || forbidLatest || requireDigest),
      'would allow every image; set registries, forbidLatest or requireDigest',
    ),
    z.meta({ examples: [{ registries: ['ghcr.io/acme', 'registry.k8s.io'], forbidLatest: true }] }),
  );

export default definePodValidator({
  description: 'Refuses images from other registries, and images that are not pinned.',
  params,
  bounded: true,
  ignoresFinalizers: true,
  validate({ pod, object, params, deny }) {
    for (const { reference, field, label } of pod.images) {
      if (isPlaceholderImage(reference, object)) continue;
      for (const [offence, problem] of problemsOf(reference, params)) {
        deny(field, `${JSON.stringify(reference)} in ${label} ${problem}`, { offence });
      }
    }
  },
});

type Problem = [offence: string, problem: string];

function* problemsOf(reference: string, rules: z.output<typeof params>): Iterable<Problem> {
  const { registries, forbidLatest, requireDigest } = rules;
  const image = parseImage(reference);
  if (!image)
    return yield ['syntax', 'is not an image reference; write it as host/path:tag, in lower case'];
  const source = `${image.registry}/${image.repository}`;
  if (registries && !registries.some((prefix) => isImageUnder(image, prefix))) {
    yield [source, `comes from ${source}; use an image from ${registries.join(', ')}`];
  }
  if (image.digest) return;
  if (requireDigest) yield ['digest', 'has no digest; add @sha256:<digest>'];
  if (forbidLatest && (image.tag ?? 'latest') === 'latest') {
    const found = image.tag ? 'has the tag latest' : 'has no tag, which means latest';
    yield ['latest', `${found}; name a version`];
  }
}
