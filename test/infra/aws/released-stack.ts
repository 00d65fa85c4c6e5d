import { readFileSync } from 'node:fs';

/** The properties whose change makes CloudFormation replace a resource, or generate a new token. */
const IDENTIFYING = [
  'Name',
  'GenerateSecretString',
  'FunctionName',
  'LogGroupName',
  'RouteKey',
  'StageName',
  'DomainName',
  'ClusterName',
  'PrincipalArn',
  'ServiceToken',
];

/** What a template must keep for an update to replace nothing. Versions are meant to change. */
export function identitiesIn({ Resources, Outputs }) {
  const resources = Object.entries(Resources)
    .filter(([, { Type }]) => Type !== 'AWS::Lambda::Version')
    .map(([id, { Type, Properties = {} }]) => {
      const kept = Object.entries(Properties).filter(([key]) => IDENTIFYING.includes(key));
      return `${id} ${Type} ${JSON.stringify(Object.fromEntries(kept))}`;
    });
  return [...resources, ...Object.keys(Outputs).map((key) => `${key} Output`)].sort();
}

/** Those of `everyFeature` as version 0.1.0 synthesized it. Users' stacks hold them: never rewrite it. */
export function releasedIdentities() {
  return readFileSync(new URL('released-stack.txt', import.meta.url), 'utf8')
    .trimEnd()
    .split(/\r?\n/);
}
