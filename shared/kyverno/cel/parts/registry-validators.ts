// Runs the ValidatingPolicies that call `image.GetMetadata`.
import { engineSet, type LoadedInput } from '../../../policy/loaded.ts';
import { applyPolicy } from '../apply.ts';
import { VALIDATING } from '../validating.ts';
import { validatorOf } from './members.ts';
import { connect, type Reaching } from './registries.ts';

export default function registryValidators({ data }: LoadedInput) {
  const { policies } = data as { policies: Reaching[] };
  return engineSet(
    policies.map((one) => {
      const { forReview } = connect(one);
      return validatorOf(one, (context) =>
        applyPolicy(one.policy, VALIDATING, context, forReview(context)),
      );
    }),
  );
}
