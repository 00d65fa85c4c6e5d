import { Annotations, Resource, Stack } from 'aws-cdk-lib';
import * as ec2 from 'aws-cdk-lib/aws-ec2';
import { Construct, type IDependable } from 'constructs';
import type { Mistake } from '../yaml/mistakes.ts';
import type { GatehouseConfigProps, VpcIdProps } from './props.ts';

/** The functions' place in a VPC that was given as a construct. */
export interface Network {
  readonly ids: VpcIdProps;
  readonly connections: ec2.Connections;
  /** The routes and rules without which a function reaches neither AWS nor a cluster. */
  readonly ready: readonly IDependable[];
}

type ClusterInVpc = Construct & ec2.IConnectable & { readonly vpc: ec2.IVpc };

export function createNetwork(
  scope: Construct,
  { vpc, vpcSubnets, securityGroups }: GatehouseConfigProps,
  eksClusters: readonly ClusterInVpc[],
): Network | undefined {
  if (!Construct.isConstruct(vpc)) return undefined;
  const { subnetIds, internetConnectivityEstablished } = vpc.selectSubnets(vpcSubnets);
  const groups = securityGroups ?? [createGroup(scope, vpc)];
  const connections = new ec2.Connections({ securityGroups: [...groups] });
  // Inside its VPC, a cluster's name resolves to its private endpoint, which admits no stranger.
  for (const cluster of eksClusters) {
    if (Resource.isOwnedResource(cluster) && cluster.vpc === vpc)
      connections.allowTo(cluster, ec2.Port.HTTPS, 'Gatehouse functions read the cluster');
  }
  const securityGroupIds = groups.map(({ securityGroupId }) => securityGroupId);
  const rules = Stack.of(scope)
    .node.findAll()
    .filter((child) => child instanceof ec2.CfnSecurityGroupIngress)
    .filter(({ sourceSecurityGroupId = '' }) => securityGroupIds.includes(sourceSecurityGroupId));
  return {
    ids: { subnetIds, securityGroupIds },
    connections,
    ready: [internetConnectivityEstablished, ...rules],
  };
}

function createGroup(scope: Construct, vpc: ec2.IVpc): ec2.SecurityGroup {
  const description = 'Gatehouse functions';
  const group = new ec2.SecurityGroup(scope, 'SecurityGroup', { vpc, description });
  // It allows all outbound traffic, so CDK drops that half of each rule, and would warn of it.
  Annotations.of(group).acknowledgeWarning('@aws-cdk/aws-ec2:ipv4IgnoreEgressRule');
  return group;
}

export function mistakesOfNetwork(props: GatehouseConfigProps): Mistake[] {
  if (!Construct.isConstruct(props.vpc)) {
    return (['vpcSubnets', 'securityGroups'] as const)
      .filter((key) => props[key])
      .map((key) => ({ path: [key], message: 'applies only when vpc is an IVpc' }));
  }
  const message = 'selects public subnets, where a Lambda has no route out; choose private ones';
  const { hasPublic } = props.vpc.selectSubnets(props.vpcSubnets);
  return hasPublic ? [{ path: ['vpcSubnets'], message }] : [];
}
