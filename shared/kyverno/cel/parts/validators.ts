// Runs a folder's ValidatingPolicies, but for those that read a registry.
import { engineSet, type LoadedInput } from '../../../policy/loaded.ts';
import { applyPolicy } from '../apply.ts';
import { VALIDATING } from '../validating.ts';
import { type Deployed, validatorOf } from './members.ts';

export default function validators({ data }: LoadedInput) {
  const { policies } = data as { policies: Deployed[] };
  return engineSet(
    policies.map((one) =>
      validatorOf(one, (context) => applyPolicy(one.policy, VALIDATING, context)),
    ),
  );
}
