// What a stack has deployed, and what its functions' aliases point at.

import {
  CloudFormationClient,
  GetTemplateCommand,
  paginateListStackResources,
} from '@aws-sdk/client-cloudformation';
import { GetAliasCommand, LambdaClient, UpdateAliasCommand } from '@aws-sdk/client-lambda';
import { parse } from 'yaml';
import { forEachAtOnce } from '../at-once.ts';
import { LIVE_ALIAS } from '../config/resource-names.ts';
import { absentIfNoSuchResource } from '../operate/aws-clients.ts';
import type { DeployedStack } from '../operate/deployed-stack.ts';
import type { Snapshot, Template } from '../operate/release-history.ts';
import type { StackAddress } from '../operate/stack-address.ts';
import { namesIn } from './template-changes.ts';

type Versions = Snapshot['versions'];

/** Lambda takes 15 such calls a second from an account. */
const AT_ONCE = 4;
const THROTTLED_ATTEMPTS = 10;

export async function deployedTemplate({ stackName, aws }: StackAddress): Promise<Template> {
  const { TemplateBody = '{}' } = await new CloudFormationClient(aws).send(
    new GetTemplateCommand({ StackName: stackName }),
  );
  // The CDK CLI sends a small template as YAML, unless it is an asset.
  return parse(TemplateBody, { version: '1.1' });
}

/** The stack as it runs now. */
export async function snapshotOf(stack: DeployedStack, manifest: object): Promise<Snapshot> {
  const template = await deployedTemplate(stack.address);
  const lambda = lambdaOf(stack.address);
  const versions: Record<string, string> = {};
  await forEachAtOnce(
    AT_ONCE,
    namesIn(template, 'AWS::Lambda::Function', 'FunctionName'),
    async (name) => {
      const alias = await lambda
        .send(new GetAliasCommand({ FunctionName: name, Name: LIVE_ALIAS }))
        // A stack of one's own app may hold other Lambdas.
        .catch(absentIfNoSuchResource);
      if (alias?.FunctionVersion) versions[name] = alias.FunctionVersion;
    },
  );
  return { release: stack.releaseUrl, template, versions, manifest };
}

/** A function that no longer exists is passed over. */
export async function pointAliases(address: StackAddress, versions: Versions): Promise<void> {
  const lambda = lambdaOf(address);
  await forEachAtOnce(
    AT_ONCE,
    Object.entries(versions),
    async ([FunctionName, FunctionVersion]) => {
      const alias = { FunctionName, Name: LIVE_ALIAS };
      const now = await lambda.send(new GetAliasCommand(alias)).catch(absentIfNoSuchResource);
      if (now && now.FunctionVersion !== FunctionVersion)
        await lambda.send(new UpdateAliasCommand({ ...alias, FunctionVersion }));
    },
  );
}

/** CloudFormation does not know that an alias was moved, so a deploy alone may leave it behind. */
export async function pointAliasesAtTemplate(address: StackAddress): Promise<void> {
  const versions: Record<string, string> = {};
  const client = new CloudFormationClient(address.aws);
  const pages = paginateListStackResources({ client }, { StackName: address.stackName });
  for await (const { StackResourceSummaries = [] } of pages) {
    for (const {
      ResourceType,
      ResourceStatus,
      PhysicalResourceId = '',
    } of StackResourceSummaries) {
      const [, name, version] = /:function:([^:]+):(\d+)$/.exec(PhysicalResourceId) ?? [];
      const isHeld =
        ResourceType === 'AWS::Lambda::Version' && !/^DELETE/.test(`${ResourceStatus}`);
      if (isHeld && name && version) versions[name] = version;
    }
  }
  await pointAliases(address, versions);
}

function lambdaOf({ aws }: StackAddress): LambdaClient {
  return new LambdaClient({ ...aws, maxAttempts: THROTTLED_ATTEMPTS });
}
