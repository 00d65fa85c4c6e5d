// Runs a folder's ImageValidatingPolicies. No other module holds the code that checks signatures.
import { engineSet, type LoadedInput } from '../../../policy/loaded.ts';
import { createImageVerifier } from '../../../signatures/verifier.ts';
import { applyPolicy } from '../apply.ts';
import { checksIn } from '../images/checks.ts';
import type { ImagePolicy } from '../images/policy.ts';
import { verifying } from '../images/verifying.ts';
import { validatorOf } from './members.ts';
import { connect, type Reaching } from './registries.ts';

export default function imageValidators({ data }: LoadedInput) {
  const { policies } = data as { policies: Reaching<ImagePolicy>[] };
  return engineSet(
    policies.map((one) => {
      const { client, forReview } = connect(one);
      const verifier = createImageVerifier(client);
      return validatorOf(one, (context) => {
        const { signal, readImage } = forReview(context);
        const action = verifying(one.policy, checksIn({ client, verifier, signal }));
        return applyPolicy(one.policy, action, context, { readImage });
      });
    }),
  );
}
