// The body of a `verifyImages` rule, as a mutator runs it: `mutateDigest`.
import { isUnavailable } from '../../errors/unavailable.ts';
import { copyJson } from '../../json/values.ts';
import { isRegistryRefusal } from '../../registry/refusal.ts';
import type { LoadedPolicy, Rule } from '../model/policy.ts';
import { visitTogether } from '../model/reads.ts';
import { type Outcome, RuleError } from '../model/result.ts';
import type { Review } from '../model/review.ts';
import type { Body } from '../rules/validation.ts';
import { imagesIn } from '../variables/images.ts';
import { type Covered, coveredImages, isPinnedUnder, MOST_IMAGES } from './covered.ts';
import { digestOf, type Registries } from './registries.ts';

const UNCHANGED: Outcome = { status: 'skip', message: 'it has no tag to pin' };

/** A tag that cannot be pinned is left for the validator to explain. */
export function compilePinning(rule: Rule, policy: LoadedPolicy, registries: Registries): Body {
  return ({ scope: { review } }) => {
    if (!isPinnedUnder(rule, policy, review)) return UNCHANGED;
    const tagged = (tolerating(() => coveredImages(rule, review)) ?? []).filter(
      ({ image, verifications }) => !image.digest && verifications.some((one) => one.mutateDigest),
    );
    const pins: [Covered, string][] = [];
    visitTogether(tagged.length > MOST_IMAGES ? [] : tagged, (each) => {
      const digest =
        storedPinOf(each, rule, review) ??
        tolerating(() => digestOf(registries, each.image, review));
      if (digest) pins.push([each, digest]);
      return false;
    });
    if (pins.length === 0) return UNCHANGED;
    const patched = copyJson(review.object);
    for (const [{ path, written }, digest] of pins) {
      const holder = path
        .slice(0, -1)
        .reduce((value, key) => Reflect.get(value, key), patched as object);
      Reflect.set(holder, path.at(-1) ?? '', `${written}@${digest}`);
    }
    return { status: 'pass', message: 'pinned', patched };
  };
}

/** Applying a Pod again brings back its bare tags. A new digest would restart the container. */
function storedPinOf({ info }: Covered, rule: Rule, { oldObject }: Review): string | undefined {
  if (oldObject?.kind !== 'Pod') return undefined;
  return imagesIn(oldObject, rule.imageExtractors).find(
    ({ info: before }) =>
      before.jsonPointer === info.jsonPointer && before.referenceWithTag === info.referenceWithTag,
  )?.info.digest;
}

function tolerating<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof RuleError || isRegistryRefusal(error) || isUnavailable(error))
      return undefined;
    throw error;
  }
}
