import * as z from 'zod/mini';
import { changedImages, definePodValidator, parseImage, Unavailable } from '../../shared/index.ts';
import { ecrPathOf, repositoryAmong, repositoryArns } from '../../shared/registry/ecr-names.ts';
import { type Scan, scanOf } from './scan.ts';

const SEVERITIES = ['INFORMATIONAL', 'LOW', 'MEDIUM', 'HIGH', 'CRITICAL'];
const MOST_NAMED = 5;
const EXAMPLE = '111122223333.dkr.ecr.eu-west-1.amazonaws.com';

const ecrPrefix = z
  .string()
  .check(
    z.refine(
      (prefix) => ecrPathOf(prefix) !== undefined,
      `must be a private ECR registry, such as ${EXAMPLE}, or a path in one`,
    ),
  );

const params = z
  .strictObject({
    registries: z
      .array(ecrPrefix)
      .check(
        z.minLength(1),
        z.describe(
          'ECR hosts or `host/path` prefixes, with `*` for any region. The IAM role can read only these, and other images are not judged.',
        ),
      ),
    severity: z
      ._default(z.enum(SEVERITIES), 'CRITICAL')
      .check(z.describe('Refuse an image with a finding of this severity or above.')),
    ignore: z
      ._default(z.array(z.string()), [])
      .check(z.describe('IDs of findings to accept, such as `CVE-2024-3094`.')),
    unscanned: z
      ._default(z.enum(['deny', 'warn']), 'deny')
      .check(
        z.describe(
          'What to do with an image that is absent, or whose scan is missing, pending or failed.',
        ),
      ),
  })
  .check(z.meta({ examples: [{ registries: [`${EXAMPLE}/apps`], severity: 'HIGH' }] }));

type Params = z.output<typeof params>;

export default definePodValidator({
  description: 'Refuses images whose ECR scan findings reach a severity.',
  params,
  aws: ({ registries }) => [
    {
      // `BatchGetImage` reads the list of platforms in a multi-platform image.
      actions: ['ecr:DescribeImageScanFindings', 'ecr:BatchGetImage'],
      resources: repositoryArns(registries),
    },
    {
      // ECR reads an enhanced scan from Inspector as the caller. These actions take no resource.
      actions: ['inspector2:ListCoverage', 'inspector2:ListFindings'],
      resources: ['*'],
    },
  ],
  // Only new images are looked up, so neither a new finding nor ECR's absence blocks other updates.
  ratchet: false,
  namesObjectInWarnings: true,
  ignoresFinalizers: true,
  async validate({ pod, oldObject, params, signal, deny, warn, skip }) {
    const images = changedImages(pod, oldObject);
    const references = new Set(images.map(({ reference }) => reference));
    const scans = new Map([...references].map((each) => [each, judge(each, params, signal)]));
    if (![...scans.values()].some(Boolean))
      return skip('it has no new image from these registries');
    let denied = false;
    let unavailable: Unavailable | undefined;
    for (const { reference, field, label } of images) {
      const scan = await scans.get(reference);
      if (!scan) continue;
      const subject = `${JSON.stringify(reference)} in ${label}`;
      const { problem } = scan;
      if (problem) deny(field, `${subject} ${problem}`);
      else if (scan.gap) warn(`${field}: ${subject} ${scan.gap}`);
      denied ||= problem !== undefined;
      unavailable ??= scan.failure && noAnswer(reference, scan.failure);
    }
    // Throwing would discard the denial, and under `Ignore` admit an image that is known to be bad.
    if (unavailable && !denied) throw unavailable;
  },
});

/** `undefined` for an image from elsewhere. */
function judge(reference: string, params: Params, signal: AbortSignal) {
  const image = parseImage(reference);
  const repository = image && repositoryAmong(image, params.registries);
  if (!repository) return undefined;
  const imageId = image.digest
    ? { imageDigest: image.digest }
    : { imageTag: image.tag ?? 'latest' };
  return scanOf({ repository, imageId, signal }).then((scan) => ({
    ...scan,
    problem: problemOf(scan, params),
  }));
}

function noAnswer(reference: string, cause: Error): Unavailable {
  const message = `asked about ${JSON.stringify(reference)}, ECR ${explain(cause)}`;
  return new Unavailable(message, { cause });
}

/** AWS's own message names the role and the account, so it goes to the log alone. */
function explain({ name }: Error): string {
  if (/Throttling|TooManyRequests/.test(name)) return 'is throttling requests; try again';
  if (name === 'AccessDeniedException') return "refuses this function's role the findings";
  return 'gave no usable answer';
}

function problemOf({ vulnerabilities, gap }: Scan, params: Params): string | undefined {
  const rank = (severity: string) => SEVERITIES.indexOf(severity);
  const ignored = new Set(params.ignore.map((id) => id.toUpperCase()));
  const worstFirst = vulnerabilities
    .filter(({ severity }) => rank(severity) >= rank(params.severity))
    .filter(({ id }) => !ignored.has(id.toUpperCase()))
    .sort((left, right) => rank(right.severity) - rank(left.severity));
  const ids = [...new Set(worstFirst.map(({ id }) => id))];
  if (ids.length === 0) return params.unscanned === 'deny' ? gap : undefined;
  const count = ids.length === 1 ? '1 finding' : `${ids.length} findings`;
  const more = ids.length > MOST_NAMED ? ` and ${ids.length - MOST_NAMED} more` : '';
  const named = `${ids.slice(0, MOST_NAMED).join(', ')}${more}`;
  return `has ${count} at or above ${params.severity} (${named}); use a patched image`;
}
