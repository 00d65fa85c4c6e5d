import { formatImage, type Image, parseImage } from '../../kubernetes/image.ts';
import type { LoadedPolicy, Rule } from '../model/policy.ts';
import type { Review } from '../model/review.ts';
import { actionIn } from '../validate/failure-action.ts';
import { matchesAny } from '../values/wildcard.ts';
import { type FoundImage, imagesIn } from '../variables/images.ts';
import { type Verification, verificationsOf } from './model.ts';

/** Of one rule in one request. Each takes several calls to a registry. */
export const MOST_IMAGES = 100;

export interface Covered extends FoundImage {
  readonly image: Image;
  /** As the object has it. */
  readonly written: string;
  /** The rule's entries that are about it. */
  readonly verifications: readonly Verification[];
}

/** The images that a rule is about. An update is judged only by those that it brings. */
export function coveredImages(rule: Rule, { object, oldObject, supplied }: Review): Covered[] {
  const writtenIn = (holder: unknown, { path }: FoundImage) =>
    String(path.reduce((value, key) => Reflect.get(value as object, key), holder));
  const before = oldObject && !supplied ? imagesIn(oldObject, rule.imageExtractors) : [];
  const stored = new Set(before.map((found) => writtenIn(oldObject, found)));
  return imagesIn(object, rule.imageExtractors).flatMap((found) => {
    const { registry, path, tag, digest, reference } = found.info;
    const parsed = parseImage(`${registry}/${path}`);
    const written = writtenIn(object, found);
    if (!parsed || stored.has(written)) return [];
    const image = { ...parsed, tag, digest };
    // Any spelling brings an image under a rule. Beside a digest a tag means nothing, and skips none.
    const exact = [reference, formatImage(digest ? { ...parsed, digest } : image)];
    const spellings = [...exact, written, ...(tag ? [found.info.referenceWithTag] : [])];
    const verifications = verificationsOf(rule).filter(
      ({ imageReferences, skipImageReferences }) =>
        spellings.some((spelling) => matchesAny(imageReferences, spelling)) &&
        !exact.some((spelling) => matchesAny(skipImageReferences, spelling)),
    );
    return verifications.length > 0 ? { ...found, image, written, verifications } : [];
  });
}

export function isPinnedUnder(rule: Rule, policy: LoadedPolicy, review: Review): boolean {
  const { kind, metadata } = review.object;
  // A Deployment whose ReplicaSet does not have its template makes new ones without end.
  if (kind === 'ReplicaSet' && metadata?.ownerReferences?.some(({ controller }) => controller)) {
    return false;
  }
  return actionIn(review, policy, rule.validate) === 'Enforce';
}
