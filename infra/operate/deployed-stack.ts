import { CloudFormationClient, DescribeStacksCommand } from '@aws-sdk/client-cloudformation';
import { outputKey } from '../config/resource-names.ts';
import type { Release } from '../manifests/release.ts';
import { CLIENT_OPTIONS } from './aws-clients.ts';
import { readRelease } from './read-release.ts';

export interface DeployedStack {
  readonly host: string;
  readonly release: Release;
}

export async function findDeployedStack(
  deployment: string,
  StackName = deployment,
): Promise<DeployedStack> {
  const { Stacks } = await new CloudFormationClient(CLIENT_OPTIONS)
    .send(new DescribeStacksCommand({ StackName }))
    .catch((cause: unknown) => {
      throw new Error(
        `cannot find the stack ${StackName}; run \`cdk deploy\`, or check AWS_PROFILE, AWS_REGION and --stack`,
        { cause },
      );
    });
  const output = (name: 'Endpoint' | 'Release') => {
    const value = Stacks?.[0]?.Outputs?.find(
      ({ OutputKey }) => OutputKey === outputKey(deployment, name),
    )?.OutputValue;
    if (!value)
      throw new Error(`the stack ${StackName} holds no finished deployment named ${deployment}`);
    return value;
  };
  return { host: new URL(output('Endpoint')).host, release: await readRelease(output('Release')) };
}
