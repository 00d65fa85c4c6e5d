import { Annotations, Stack, type StackProps } from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import { loadDeployment } from '../config/load.ts';
import { Gatehouse } from './gatehouse.ts';

/**
 * Adds a stack that holds one config file's deployment and takes its name.
 * @example
 * createStack(new App(), 'gatehouse.yaml', { env: { region: 'eu-west-1' } });
 */
export function createStack(scope: Construct, configFile: string, props: StackProps = {}): Stack {
  const deployment = loadDeployment(configFile);
  const stack = new Stack(scope, deployment.name, {
    description: 'Gatehouse: Kubernetes admission webhooks',
    // Deleting the endpoint under an installed webhook locks its cluster out.
    terminationProtection: deployment.config.terminationProtection,
    ...props,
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
  new Gatehouse(stack, 'Gatehouse', { deployment });
  return stack;
}
