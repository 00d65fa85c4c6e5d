import { definePodValidator, isMirrorPod, registrySignal } from '../../shared/index.ts';
import { registryPermissions } from '../../shared/registry/aws.ts';
import { signerPermissions } from '../../shared/signatures/keys.ts';
import { type Judge, judgeFor, requirementsOf } from './judge.ts';
import { type Params, params } from './params.ts';
import { coveredImages, MOST_IMAGES, reachOf } from './registries.ts';

const judges = new WeakMap<Params, Judge>();

export const verify = definePodValidator({
  description:
    'Refuses images that lack a trusted signature or attestation, and Pods that do not pin them.',
  params,
  aws: (given) => [
    ...registryPermissions(reachOf(given)),
    ...signerPermissions(requirementsOf(given).flatMap(({ demand }) => demand.signers)),
  ],
  readsRegistries: true,
  // Only new images are looked up, so neither a new rule nor an outage blocks other updates.
  ratchet: false,
  ignoresFinalizers: true,
  async validate(context) {
    const { pod, object, params, mode, deny, skip } = context;
    const covered = coveredImages(pod, context);
    if (covered.length === 0) return skip('it has no new image that a rule covers');
    if (covered.length > MOST_IMAGES) {
      const problem = `names ${covered.length} images that must be verified; use at most ${MOST_IMAGES}`;
      return deny(pod.specField, problem);
    }
    const judge = judges.get(params) ?? judgeFor(params);
    judges.set(params, judge);
    const signal = registrySignal(context);
    // In the other modes no mutator edits, so every tag would be reported for what `enforce` mends.
    const needsPins = mode === 'enforce' && object.kind === 'Pod' && !isMirrorPod(object);
    const judged = await Promise.all(
      covered.map(async (each) => {
        const { digest, problems, failures } = await judge(each.image, signal);
        if (needsPins && !each.image.digest && problems.length + failures.length === 0) {
          problems.push(`has no digest, so its tag could move before the pull; add @${digest}`);
        }
        return { ...each, problems, failures };
      }),
    );

    const violations = judged.flatMap(({ reference, uses, problems }) =>
      uses.flatMap(({ field, label }) =>
        problems.map(
          (problem) => [field, `${JSON.stringify(reference)} in ${label} ${problem}`] as const,
        ),
      ),
    );
    for (const [field, message] of violations) deny(field, message);
    // Throwing would discard a denial, and under `Ignore` admit an image that is known to be bad.
    const failures = judged.flatMap((each) => each.failures);
    if (failures.length > 0 && violations.length === 0) throw failures[0];
  },
});
