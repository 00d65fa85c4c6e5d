// Runs the MutatingPolicies that call `image.GetMetadata`.
import { engineSet, type LoadedInput } from '../../../policy/loaded.ts';
import { applyPolicy } from '../apply.ts';
import { type MutatingPolicy, mutating } from '../mutating.ts';
import { mutatorOf } from './mutator.ts';
import { connect, type Reaching } from './registries.ts';

export default function registryMutators({ data }: LoadedInput) {
  const { policies } = data as { policies: Reaching<MutatingPolicy>[] };
  return engineSet(
    policies.map((one) => {
      const { forReview } = connect(one);
      const action = mutating(one.policy);
      return mutatorOf(one, (context) =>
        applyPolicy(one.policy, action, context, forReview(context)),
      );
    }),
  );
}
