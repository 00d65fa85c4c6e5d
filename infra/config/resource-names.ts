// Commands find a deployment's resources by these names, and users' stacks hold them: they are fixed.

export function lambdaName(deployment: string, functionName: string): string {
  return `${deployment}-${functionName}`;
}

export function logGroupName(deployment: string, functionName: string): string {
  return `/gatehouse/${deployment}/${functionName}`;
}

/** API Gateway can deliver under `/aws/vendedlogs/` without adding to the account's log policy. */
export function accessLogGroupName(deployment: string, vended: boolean): string {
  return `${vended ? '/aws/vendedlogs' : ''}${logGroupName(deployment, '_access')}`;
}

/** Includes the deployment's name, since one stack may hold several. */
export function outputKey(deployment: string, output: 'Endpoint' | 'Release'): string {
  const name = deployment.replace(/(?:^|-+)(.)/g, (_, first: string) => first.toUpperCase());
  return `Gatehouse${name}${output}`;
}
