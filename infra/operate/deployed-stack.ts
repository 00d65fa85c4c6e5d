import { CloudFormationClient, DescribeStacksCommand } from '@aws-sdk/client-cloudformation';
import { outputKey } from '../config/resource-names.ts';
import { type Release, stackOfRelease } from '../manifests/release.ts';
import type { AwsOptions } from './aws-clients.ts';
import { readRelease } from './read-release.ts';
import { type History, HistoryStore } from './release-history.ts';
import type { StackAddress } from './stack-address.ts';

/** What it takes to work on one of a stack's clusters. */
export interface ServingStack {
  readonly host: string;
  /** The one that the functions run, which after a rollback is not the template's. */
  readonly release: Release;
  readonly aws?: AwsOptions;
  /** `redeployed` if CloudFormation has changed the stack since. */
  readonly rolledBack?: { readonly at: string; readonly redeployed: boolean };
}

export interface DeployedStack extends ServingStack {
  readonly address: StackAddress;
  /** The URL of the template's release. */
  readonly releaseUrl: string;
  readonly deployedAt: string;
  readonly store: HistoryStore;
  readonly history: History;
}

/** The stack does not exist, or its first deploy has not finished. */
export class NotDeployed extends Error {}

export async function findDeployedStack(address: StackAddress): Promise<DeployedStack> {
  const { aws } = address;
  const { host, releaseUrl, deployedAt } = await describe(address);
  const emitted = await readRelease(releaseUrl, aws);
  const store = new HistoryStore(stackOfRelease(emitted), releaseUrl, aws);
  const history = await store.read();
  const { rolledBack: back } = history;
  const rolledBack = back && { at: back.at, redeployed: back.deployedAt !== deployedAt };
  const release = back?.deployedAt === deployedAt ? back.release : emitted;
  return { address, aws, host, release, releaseUrl, deployedAt, store, history, rolledBack };
}

/** `undefined` if it is not deployed. */
export function findStackIfAny(address: StackAddress): Promise<DeployedStack | undefined> {
  return findDeployedStack(address).catch((error: unknown) => {
    if (error instanceof NotDeployed) return undefined;
    throw error;
  });
}

async function describe({ deployment, stackName: StackName, account, aws }: StackAddress) {
  const { Stacks: [stack] = [] } = await new CloudFormationClient(aws)
    .send(new DescribeStacksCommand({ StackName }))
    .catch((cause: unknown) => {
      const Failure = /does not exist/.test(String(cause)) ? NotDeployed : Error;
      throw new Failure(
        `cannot find the stack ${StackName}; run \`cdk deploy\`, or check AWS_PROFILE, AWS_REGION and --stack`,
        { cause },
      );
    });
  const foundIn = stack?.StackId?.split(':')[4];
  if (account && foundIn !== account) {
    throw new Error(
      `these credentials reach a stack ${StackName} in the account ${foundIn}, and the config's is in ${account}; give the stack a profile or a role`,
    );
  }
  const output = (name: 'Endpoint' | 'Release') => {
    const key = outputKey(deployment, name);
    const value = stack?.Outputs?.find(({ OutputKey }) => OutputKey === key)?.OutputValue;
    if (value) return value;
    throw new NotDeployed(
      `the stack ${StackName} holds no finished deployment named ${deployment}`,
    );
  };
  return {
    host: new URL(output('Endpoint')).host,
    releaseUrl: output('Release'),
    deployedAt: (stack?.LastUpdatedTime ?? stack?.CreationTime)?.toISOString() ?? '',
  };
}
