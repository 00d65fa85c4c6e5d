// Commands find a deployment's resources by these names, and users' stacks hold them: they are fixed.

/** Of the CloudFormation stack. Its resources' names begin with it, where `deployment` stands below. */
export function stackNameOf(deployment: string, stack: string): string {
  return stack === deployment ? deployment : `${deployment}-${stack}`;
}

export function lambdaName(deployment: string, functionName: string): string {
  return `${deployment}-${functionName}`;
}

export function logGroupName(deployment: string, functionName: string): string {
  return `/gatehouse/${deployment}/${functionName}`;
}

/** Stands for the gateway's log where a function's name would. */
export const ACCESS_LOG = '_access';

/** API Gateway can deliver under `/aws/vendedlogs/` without adding to the account's log policy. */
export function accessLogGroupName(deployment: string, vended: boolean): string {
  return `${vended ? '/aws/vendedlogs' : ''}${logGroupName(deployment, ACCESS_LOG)}`;
}

/** Includes the deployment's name, since one stack may hold several. */
export function outputKey(deployment: string, output: 'Endpoint' | 'Release'): string {
  const name = deployment.replace(/(?:^|-+)(.)/g, (_, first: string) => first.toUpperCase());
  return `Gatehouse${name}${output}`;
}

/** In CDK's assets bucket: what `rollout` keeps of a stack. */
export function historyKey(deployment: string, name: string): string {
  return `gatehouse/${deployment}/${name}.json`;
}

/** What routes and schedules call. */
export const LIVE_ALIAS = 'live';
