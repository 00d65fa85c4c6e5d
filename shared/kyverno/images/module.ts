import type { Definition, Validator } from '../../policy/define.ts';
import { engineSet, type LoadedInput, membersOf } from '../../policy/loaded.ts';
import { createAwsRegistryClient } from '../../registry/aws.ts';
import { createImageVerifier } from '../../signatures/verifier.ts';
import type { DeployedRules, Deployment } from '../admission/deployed.ts';
import { mutatorsOf } from '../admission/mutator.ts';
import { validatorsOf } from '../admission/validator.ts';
import { allExtensions } from '../modules/all-extensions.ts';
import type { Engines } from '../rules/rule.ts';
import { compilePinning } from './pin.ts';
import { compileImageRule } from './rule.ts';

/** `policies` verify. */
export interface ImageDeployment extends Deployment {
  readonly pinning: readonly DeployedRules[];
}

export default ({ data }: LoadedInput) => {
  const deployment = data as ImageDeployment;
  const client = createAwsRegistryClient({
    ...deployment,
    registries: deployment.registries ?? [],
  });
  const registries = { client, verifier: createImageVerifier(client) };
  const extensions = allExtensions(deployment);
  const enginesWith = (verifyImages: NonNullable<Engines['bodies']>['verifyImages']): Engines => ({
    ...extensions,
    bodies: { verifyImages },
  });
  const verifying = (afterPinning: boolean) =>
    validatorsOf(
      deployment.policies,
      enginesWith((rule, policy) => compileImageRule(rule, policy, { registries, afterPinning })),
    );
  const pinning = mutatorsOf(
    deployment.pinning,
    enginesWith((rule, policy) => compilePinning(rule, policy, registries)),
  );
  // In the config's other modes no mutator edits, so every tag would be reported.
  const softened = membersOf(verifying(false));
  const validators = keyed(verifying(true)).map(([key, enforced, own]) => {
    const validate: Validator['validate'] = (context) =>
      ((context.mode === 'enforce' ? enforced : softened.get(own)) as Validator).validate(context);
    return [key, { ...(enforced as Validator), validate }] as const;
  });
  return engineSet([
    ...keyed(pinning).map(([key, member]) => [key, member] as const),
    ...validators,
  ]);
};

/** Apart from the policy's other rules, which are in other parts. */
function keyed(set: Definition) {
  return [...membersOf(set)].map(([key, member]) => [`${key}-images`, member, key] as const);
}
