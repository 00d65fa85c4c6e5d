// One config makes a stack for each entry of `stacks`, and one more, named as the deployment is,
// for the clusters that name none.
import { ownValue } from '../../shared/json/values.ts';
import type { Cluster, Deployment } from './deployment.ts';
import { narrowedTo } from './forms.ts';
import { stackNameOf } from './resource-names.ts';
import type { Config, StackConfig } from './schema.ts';

type Layout = Pick<Config, 'name' | 'stacks'>;
type Placement = Pick<Cluster, 'stack' | 'standby'>;

/** The keys of the stacks that serve a cluster, in the order of a rollout. */
export function stackKeysOf({ name, stacks }: Layout, clusters: readonly Placement[]): string[] {
  const used = new Set(clusters.flatMap(({ stack = name, standby }) => [stack, standby]));
  return [...Object.keys(stacks).filter((key) => key !== name), name].filter((key) =>
    used.has(key),
  );
}

/** What each stack is made from. */
export function stacksOf(deployment: Deployment): Deployment[] {
  return stackKeysOf(deployment.config, deployment.clusters).map((key) => inStack(key, deployment));
}

/**
 * The part of a deployment that one stack holds: its clusters, and those that it stands by for.
 * The top-level `vpc`, `domain` and `alarmTopicArn` are those of the stack `home`.
 */
export function inStack(key: string, deployment: Deployment, home = deployment.name): Deployment {
  const { name, config } = deployment;
  const clusters = deployment.clusters.flatMap((cluster) => {
    if ((cluster.stack ?? name) === key) return cluster;
    return cluster.standby === key ? asStandby(cluster, config) : [];
  });
  const names = clusters.map((cluster) => cluster.name);
  const { account, region, profile, role, ...own } = settingsOf(key, config);
  // A VPC and a topic belong to an account and a region, and a domain to one API.
  const inherited = isBeside(key, home, config) ? {} : { vpc: undefined, alarmTopicArn: undefined };
  return {
    ...deployment,
    stack: key,
    clusters,
    functions: deployment.functions.map((planned) => narrowedTo(names, planned)),
    config: { ...config, ...inherited, ...(key !== home && { domain: undefined }), ...own },
  };
}

function asStandby(cluster: Cluster, config: Layout): Cluster {
  const { eks: _, ...withoutEks } = cluster.access;
  return {
    ...cluster,
    access: standbyUsesAccounts(cluster, config) ? withoutEks : cluster.access,
    installOnDeploy: false,
  };
}

/** An access entry can be made only in the cluster's own account and region. */
export function standbyUsesAccounts({ stack, standby }: Placement, config: Layout): boolean {
  return standby !== undefined && !isBeside(stack ?? config.name, standby, config);
}

/** Whether two stacks are known to be in one account and region. */
export function isBeside(left: string, right: string, config: Layout): boolean {
  const [one, other] = [settingsOf(left, config), settingsOf(right, config)];
  const whoseOf = ({ account, role, profile }: StackConfig) => account ?? role ?? profile;
  return one.region === other.region && whoseOf(one) === whoseOf(other);
}

export function settingsOf(key: string, { stacks }: Layout): StackConfig {
  return ownValue(stacks, key) ?? {};
}

/** What the stack and its AWS resources are named after. */
export function awsNameOf({ name, stack = name }: Pick<Deployment, 'name' | 'stack'>): string {
  return stackNameOf(name, stack);
}

/** Whether this stack only stands by for the cluster. */
export function standsByFor(cluster: Cluster, { stack }: Deployment): boolean {
  return stack !== undefined && cluster.standby === stack;
}
