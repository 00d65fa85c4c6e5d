import { Annotations, Stack, type StackProps } from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import type { Deployment } from '../config/deployment.ts';
import { loadDeployment } from '../config/load.ts';
import { awsNameOf, settingsOf, stackKeysOf } from '../config/stacks.ts';
import { Gatehouse } from './gatehouse.ts';

/**
 * Adds a stack that holds one config file's deployment and takes its name. For a config with
 * `stacks` it adds them all, and returns the one that a rollout reaches last.
 * @example
 * createStack(new App(), 'gatehouse.yaml', { env: { region: 'eu-west-1' } });
 */
export function createStack(scope: Construct, configFile: string, props: StackProps = {}): Stack {
  return createStacks(scope, configFile, props).at(-1) as Stack;
}

/** Adds the stacks of a config file, in the order of a rollout. An entry's account and region come before `props.env`. */
export function createStacks(
  scope: Construct,
  configFile: string,
  props: StackProps = {},
): Stack[] {
  const deployment = loadDeployment(configFile);
  const keys = stackKeysOf(deployment.config, deployment.clusters);
  if (props.stackName && keys.length > 1)
    throw new Error(`stackName cannot name the ${keys.length} stacks of ${configFile}; remove it`);
  return keys.map((key) => createOne(scope, deployment, key, props));
}

function createOne(scope: Construct, deployment: Deployment, key: string, props: StackProps) {
  const { name, config } = deployment;
  const { account = props.env?.account, region = props.env?.region } = settingsOf(key, config);
  const stack = new Stack(scope, awsNameOf({ name, stack: key }), {
    description: 'Gatehouse: Kubernetes admission webhooks',
    // Deleting the endpoint under an installed webhook locks its cluster out.
    terminationProtection: config.terminationProtection,
    ...props,
    env: { account, region },
  });
  // The CDK CLI protects a new stack before it creates anything, and cannot delete it if that fails.
  if (stack.terminationProtection) {
    Annotations.of(stack).addInfo(
      `If this stack's first deploy fails, lift its protection before the next: aws cloudformation update-termination-protection --no-enable-termination-protection --stack-name ${stack.stackName}`,
    );
  }
  stack.addMetadata('cfn-lint', {
    config: { ignore_checks: ['W3005'] },
    reason: 'CDK lists a DependsOn even where a Ref implies it, which changes nothing.',
  });
  new Gatehouse(stack, 'Gatehouse', { deployment, stack: key });
  return stack;
}
