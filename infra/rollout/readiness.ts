// What must hold of a stack before a rollout or a rollback may change it.
import { setTimeout as sleep } from 'node:timers/promises';
import { CloudFormationClient, DescribeStacksCommand } from '@aws-sdk/client-cloudformation';
import { GetCallerIdentityCommand, STSClient } from '@aws-sdk/client-sts';
import type { StackAddress } from '../operate/stack-address.ts';

const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 5_000;

/**
 * CloudFormation goes on with a deploy after the command that began it has been interrupted. Until
 * it ends, another deploy would fail, and an alias that is moved back would be moved forward again.
 */
export async function untilAtRest(address: StackAddress, report: (line: string) => void) {
  let told: string | undefined;
  for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
    const status = await statusOf(address);
    // A stack under review has only a change set, and stays so until the next deploy.
    if (!status.endsWith('_IN_PROGRESS') || status.startsWith('REVIEW_')) return;
    if (status !== told) report(`waiting for CloudFormation: ${address.stackName} is ${status}`);
    told = status;
    await sleep(pause);
  }
}

async function statusOf({ stackName: StackName, aws }: StackAddress): Promise<string> {
  const { Stacks } = await new CloudFormationClient(aws)
    .send(new DescribeStacksCommand({ StackName }))
    .catch((cause: unknown) => {
      if (/does not exist/.test(String(cause))) return { Stacks: [] };
      throw new Error(`cannot read the status of the stack ${StackName}`, { cause });
    });
  return Stacks?.[0]?.StackStatus ?? '';
}

/** `cdk` can deploy through another account's trust. The stack would then change, and not be watched. */
export async function requireOwnAccount({ stackName, account, aws }: StackAddress): Promise<void> {
  if (!account) return;
  const { Account } = await new STSClient(aws).send(new GetCallerIdentityCommand({}));
  if (Account === account) return;
  throw new Error(
    `these credentials are of the account ${Account}, and ${stackName} belongs in ${account}; give the stack a profile or a role`,
  );
}
