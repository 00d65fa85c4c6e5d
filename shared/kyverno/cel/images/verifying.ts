import { parseImage } from '../../../kubernetes/image.ts';
import { changedImages, podOf } from '../../../pods/pod-view.ts';
import type { Action, Matched } from '../apply.ts';
import { isTemplateFixed } from '../autogen.ts';
import { type CelResult, errorResult } from '../policy.ts';
import { validate } from '../validating.ts';
import type { Check } from './checks.ts';
import { coveredImages, evaluateInput, MOST_IMAGES } from './covered.ts';
import { ATTESTATION, ATTESTOR, IMAGE_CEL } from './dialect.ts';
import type { ImagePolicy } from './policy.ts';
import { Verification } from './verification.ts';

const MOST_PROBLEMS_TOLD = 5;

export function verifying(policy: ImagePolicy, check: Check): Action {
  return { dialect: IMAGE_CEL, run: (matched) => verify(policy, check, matched) };
}

const failed = (message: string): CelResult => ({ status: 'fail', message });

function mapValues<From, To>(record: Readonly<Record<string, From>>, map: (value: From) => To) {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, map(value)]));
}

async function verify(policy: ImagePolicy, check: Check, matched: Matched): Promise<CelResult> {
  const lists = await coveredImages(policy, matched);
  if ('error' in lists) return errorResult(lists.error);
  const covered = new Set(Object.values(lists.value).flat());
  if (covered.size > MOST_IMAGES) {
    return failed(`it has ${covered.size} images to verify; use at most ${MOST_IMAGES}`);
  }
  const bound = [...covered].filter((image) => !matched.allowances.allowedImages.includes(image));

  const verification = new Verification(check, covered, (input, run) =>
    evaluateInput(matched, input, run),
  );
  const bindings = {
    ...matched.bindings,
    images: lists.value,
    attestors: mapValues(policy.attestors, (demand) => ATTESTOR.of([verification, demand])),
    attestations: mapValues(policy.attestations, (one) => ATTESTATION.of([verification, one])),
  };
  const result = await validate({ ...matched, bindings });
  const problems = [...verification.problems].slice(0, MOST_PROBLEMS_TOLD);
  const why = problems.length > 0 ? ` (${problems.join('; ')})` : '';
  if (result.status !== 'pass') return { ...result, message: `${result.message}${why}` };

  const unpinned = withoutDigest(policy, matched, bound);
  if (unpinned.length > 0)
    return failed(`${unpinned.join(', ')} must be named by digest; add @sha256:…`);
  const unverified = policy.required
    ? bound.filter((image) => !verification.verified.has(image))
    : [];
  if (unverified.length === 0) return result;
  const remedy = 'have a validation verify each, or set validationConfigurations.required to false';
  return failed(
    `no signature or attestation of ${unverified.join(', ')} was verified${why}; ${remedy}`,
  );
}

/** A tag is let be where Kyverno would have pinned it and this does not, or where it was there before. */
function withoutDigest(
  policy: ImagePolicy,
  { subject, controller }: Matched,
  images: string[],
): string[] {
  if (!policy.verifyDigest) return [];
  const sent = controller ?? subject;
  const pod = policy.match && podOf(sent.object);
  const isLeftUnpinned =
    pod && policy.mutateDigest && (controller || !policy.pins || isTemplateFixed(sent));
  const changed = pod && !isLeftUnpinned ? changedImages(pod, sent.oldObject) : [];
  const isIn = (uses: readonly { reference: string }[], image: string) =>
    uses.some(({ reference }) => reference === image);
  return images.filter(
    (image) =>
      !parseImage(image)?.digest && (isIn(changed, image) || !isIn(pod?.images ?? [], image)),
  );
}
