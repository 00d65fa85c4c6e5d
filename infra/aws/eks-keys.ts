import { createHash } from 'node:crypto';
import { Stack, Token } from 'aws-cdk-lib';
import { Construct } from 'constructs';
import type { ClusterAccessProps } from './entry-props.ts';

/**
 * What stands for an EKS cluster in logical IDs. EKS takes one access entry for a role, and
 * CloudFormation creates before it deletes. So the key follows the cluster, and not its entry in
 * `clusters` or the form in which it is given.
 */
export function eksKeyOf(scope: Construct, { eks, eksKey }: ClusterAccessProps = {}) {
  if (eksKey || !eks) return eksKey;
  // A cluster's `clusterName` is a token even where the app has chosen the name.
  const names: string[] = Construct.isConstruct(eks)
    ? [eks.clusterName, Reflect.get(eks, 'physicalName')]
    : [eks];
  const reference = () => JSON.stringify(Stack.of(scope).resolve(names[0]));
  return (
    names.find((name) => name && !Token.isUnresolved(name)) ??
    createHash('sha256').update(reference()).digest('hex').slice(0, 8)
  );
}
