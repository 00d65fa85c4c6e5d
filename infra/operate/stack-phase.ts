import { CloudFormationClient, DescribeStacksCommand } from '@aws-sdk/client-cloudformation';
import { CLIENT_OPTIONS } from './aws-clients.ts';

/**
 * What CloudFormation is doing to a stack, which a custom resource's event does not say.
 * - `deploying`: it creates or updates the stack, or deletes what an update has removed.
 * - `reverting`: it takes a failed update back, and the stack stays.
 * - `deleting`: the whole stack goes, in a destroy or after a failed first deploy.
 */
export type StackPhase = 'deploying' | 'reverting' | 'deleting';

export async function readStackPhase(stackId: string): Promise<StackPhase> {
  const { Stacks } = await new CloudFormationClient(CLIENT_OPTIONS).send(
    new DescribeStacksCommand({ StackName: stackId }),
  );
  const status = Stacks?.[0]?.StackStatus ?? '';
  if (status.startsWith('UPDATE_ROLLBACK_')) return 'reverting';
  return /^(DELETE|ROLLBACK)_/.test(status) ? 'deleting' : 'deploying';
}
