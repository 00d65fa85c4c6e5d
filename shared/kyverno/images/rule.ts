// The body of a `verifyImages` rule, as a validator runs it.
import { isUnavailable } from '../../errors/unavailable.ts';
import { isRegistryRefusal } from '../../registry/refusal.ts';
import type { LoadedPolicy, Rule } from '../model/policy.ts';
import { visitTogether } from '../model/reads.ts';
import { type Outcome, PASS, RuleError } from '../model/result.ts';
import type { Review } from '../model/review.ts';
import type { Body } from '../rules/validation.ts';
import type { Scope } from '../variables/scope.ts';
import { type Covered, coveredImages, isPinnedUnder, MOST_IMAGES } from './covered.ts';
import { asksForSigners, type Verification, verificationsOf } from './model.ts';
import { digestOf, type Registries } from './registries.ts';
import { compileVerification } from './verification.ts';

const NOTHING_COVERED: Outcome = {
  status: 'skip',
  message: 'it has no new image that the rule covers',
};

/** With `afterPinning`, the mutator has had its turn, so a tag that is left could still move. */
export function compileImageRule(
  rule: Rule,
  policy: LoadedPolicy,
  { registries, afterPinning }: { registries: Registries; afterPinning: boolean },
): Body {
  const verifiers = new Map(
    verificationsOf(rule).map((each) => [each, compileVerification(each, registries)]),
  );

  function problemOf({ image, info, verifications }: Covered, outer: Scope): string | undefined {
    const { review } = outer;
    const signed = verifications.filter(asksForSigners);
    if (signed.length === 0 && verifications.some(({ required }) => required)) {
      return 'is not verified, since no entry with attestors covers it';
    }
    const scope = outer.binding('image', () => info);
    for (const verification of signed) {
      const digest = digestOf(registries, image, review);
      if (!digest) return 'is not in its registry';
      const problem = verifiers.get(verification)?.({ ...image, digest }, scope);
      if (problem) return problem;
    }
    return image.digest || !needsDigest(verifications, review)
      ? undefined
      : 'has no digest; add one';
  }

  /** A tag is excused where `mutateDigest` would have pinned it, had the mutator been let. */
  function needsDigest(verifications: readonly Verification[], review: Review): boolean {
    if (!verifications.some(({ verifyDigest }) => verifyDigest)) return false;
    if (!verifications.some(({ mutateDigest }) => mutateDigest)) return true;
    return afterPinning && isPinnedUnder(rule, policy, review);
  }

  return ({ scope }) => {
    const covered = failing(() => coveredImages(rule, scope.review));
    if (typeof covered === 'string') return { status: 'fail', message: covered };
    if (covered.length === 0) return NOTHING_COVERED;
    if (covered.length > MOST_IMAGES) {
      const message = `${covered.length} images must be verified; use at most ${MOST_IMAGES}`;
      return { status: 'fail', message };
    }
    const problems: string[] = [];
    const outages: unknown[] = [];
    visitTogether(covered, (each) => {
      try {
        const problem = failing(() => problemOf(each, scope), 'cannot be verified: ');
        const field = each.path.join('.').replace(/\.(\d+)/g, '[$1]');
        if (problem) problems.push(`${field}: ${JSON.stringify(each.written)} ${problem}`);
      } catch (error) {
        if (!isUnavailable(error)) throw error;
        outages.push(error);
      }
      return false;
    });
    // An error would discard a denial, and under `Ignore` admit an image that is known to be bad.
    if (problems.length > 0) return { status: 'fail', message: problems.join('; ') };
    if (outages.length > 0) throw outages[0];
    return PASS;
  };
}

/** What the object's author can cause is a failure and no error, which `Ignore` would admit. */
function failing<T>(work: () => T, prefix = ''): T | string {
  try {
    return work();
  } catch (error) {
    if (error instanceof RuleError || isRegistryRefusal(error)) return prefix + error.message;
    throw error;
  }
}
