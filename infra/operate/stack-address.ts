import type { Fleet } from '../config/fleet.ts';
import { stackNameOf } from '../config/resource-names.ts';
import { settingsOf } from '../config/stacks.ts';
import { type AwsOptions, awsOptionsFor } from './aws-clients.ts';

/** Where a deployment's stack is, and how to reach it. */
export interface StackAddress {
  readonly deployment: string;
  /** Of the CloudFormation stack. */
  readonly stackName: string;
  /** What its resources are named after. It differs only for a stack of one's own CDK app. */
  readonly awsName: string;
  /** Where the config states it. */
  readonly account?: string;
  readonly aws: AwsOptions;
}

/** `stack` is a key of `stacks` or a CloudFormation stack's name. */
export function stackAddress(fleet: Omit<Fleet, 'clusters'>, stack = fleet.name): StackAddress {
  const { name: deployment } = fleet;
  const key = [deployment, ...Object.keys(fleet.stacks)].find((one) =>
    [one, stackNameOf(deployment, one)].includes(stack),
  );
  const awsName = stackNameOf(deployment, key ?? deployment);
  const { account, ...access } = settingsOf(key ?? deployment, fleet);
  const stackName = key === undefined ? stack : awsName;
  return { deployment, stackName, awsName, account, aws: awsOptionsFor(access) };
}
