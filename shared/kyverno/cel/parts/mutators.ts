// Runs a folder's MutatingPolicies, but for those that read a registry.
import { engineSet, type LoadedInput } from '../../../policy/loaded.ts';
import { applyPolicy } from '../apply.ts';
import { type MutatingPolicy, mutating } from '../mutating.ts';
import type { Deployed } from './members.ts';
import { mutatorOf } from './mutator.ts';

export default function mutators({ data }: LoadedInput) {
  const { policies } = data as { policies: Deployed<MutatingPolicy>[] };
  return engineSet(
    policies.map((one) =>
      mutatorOf(one, (context) => applyPolicy(one.policy, mutating(one.policy), context)),
    ),
  );
}
