// Pins tags for the ImageValidatingPolicies that have `mutateDigest`.
import { engineSet, type LoadedInput } from '../../../policy/loaded.ts';
import { applyPolicy } from '../apply.ts';
import { pinning } from '../images/pinning.ts';
import type { ImagePolicy } from '../images/policy.ts';
import { keyOf } from './members.ts';
import { mutatorOf } from './mutator.ts';
import { connect, type Reaching } from './registries.ts';

export default function imageMutators({ data }: LoadedInput) {
  const { policies } = data as { policies: Reaching<ImagePolicy>[] };
  return engineSet(
    policies.map((one) => {
      const { client, forReview } = connect(one);
      return mutatorOf(
        one,
        (context) => {
          const { signal, readImage } = forReview(context);
          return applyPolicy(one.policy, pinning(one.policy, client, signal), context, {
            readImage,
          });
        },
        `${keyOf(one.policy)}/digests`,
      );
    }),
  );
}
