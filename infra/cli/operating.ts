import type { Command } from 'commander';
import { chooseCluster } from '../config/deployment.ts';
import { type Fleet, type FleetCluster, findCluster, readFleet } from '../config/fleet.ts';
import { stackKeysOf } from '../config/stacks.ts';
import { type DeployedCluster, deployedClusterIn } from '../operate/deployed-cluster.ts';
import { findDeployedStack } from '../operate/deployed-stack.ts';
import {
  type FleetAccess,
  type ReachedCluster,
  reachCluster,
  stacksFor,
} from '../operate/fleet-cluster.ts';
import type { KubeconfigOptions } from '../operate/kubeconfig.ts';
import { type StackAddress, stackAddress } from '../operate/stack-address.ts';
import { readText } from '../yaml/read.ts';
import { type ConfigOption, command, withKubeconfig } from './options.ts';
import { print } from './terminal.ts';

export interface OperatingOptions extends ConfigOption, KubeconfigOptions {
  readonly name?: string;
  readonly cluster?: string;
  readonly stack?: string;
  readonly clientCert?: string;
  readonly clientKey?: string;
}

/** Where a rollout keeps its assemblies. Nothing there is needed once it has ended. */
export const ROLLOUT_DIR = '.gatehouse/rollout';

const MAX_PEM_BYTES = 1_000_000;

/** A command on a deployment that exists already. */
export function operatingCommand(...description: Parameters<typeof command>): Command {
  return command(...description)
    .option('--name <name>', "the deployment's name, in place of reading the config")
    .option('--cluster <name>', 'an entry of `clusters`');
}

export function withStack(base: Command): Command {
  return base.option(
    '--stack <name>',
    "an entry of `stacks`, or a CloudFormation stack (default: the cluster's)",
  );
}

export function withCluster(base: Command): Command {
  return withKubeconfig(base, 'how to reach the cluster (default: as kubectl does)');
}

export function withClientCertificate(base: Command): Command {
  return base
    .option('--client-cert <file>', "under mutual TLS, the cluster's certificate, to probe with")
    .option('--client-key <file>', 'its key');
}

export function fleetAccessFrom(options: OperatingOptions): FleetAccess {
  const { name, config, kubeconfig, context, clientCert, clientKey } = options;
  const fleet = name ? { name, stacks: {}, clusters: [] } : readFleet(config);
  const clientCertificate =
    clientCert && clientKey
      ? { cert: readText(clientCert, MAX_PEM_BYTES), key: readText(clientKey, MAX_PEM_BYTES) }
      : undefined;
  return { fleet, kubeconfig, context, clientCertificate, report: print };
}

/** What the config says of the cluster that the options mean. The stack may know one that it does not. */
export function entryFrom({ clusters }: Fleet, options: OperatingOptions): Partial<FleetCluster> {
  const found = findCluster(clusters, options);
  // A stack's only cluster needs no name, and the config may have renamed it since.
  return { ...found, name: options.cluster ?? (clusters.length > 1 ? found?.name : undefined) };
}

/** The stack that the options name, or else that of their cluster, or else the only one. */
export function stackFrom(fleet: Fleet, options: OperatingOptions): StackAddress {
  if (options.stack !== undefined) return stackAddress(fleet, options.stack);
  const keys = stackKeysOf(fleet, fleet.clusters);
  const entry = findCluster(fleet.clusters, options);
  if (entry || keys.length < 2) return stackAddress(fleet, entry ? entry.stack : keys[0]);
  return stackAddress(fleet, chooseCluster(fleet.clusters, options.cluster).stack);
}

/** For a command that does not talk to the cluster. */
export async function deployedClusterFrom(options: OperatingOptions): Promise<DeployedCluster> {
  const { fleet } = fleetAccessFrom(options);
  const stack = await findDeployedStack(stackFrom(fleet, options));
  return deployedClusterIn(stack, entryFrom(fleet, options).name);
}

export interface Operated {
  readonly cluster: ReachedCluster;
  /** As the stack that it is to call has it. */
  readonly deployed: DeployedCluster;
  /** Its other stack, if it has a standby. */
  readonly idle?: StackAddress;
}

export async function operatedFrom(options: OperatingOptions): Promise<Operated> {
  const access = fleetAccessFrom(options);
  const { fleet } = access;
  const entry = entryFrom(fleet, options);
  const named = stackFrom(fleet, options);
  const reaching = () => reachCluster(access, entry);
  if (options.stack !== undefined || entry.standby === undefined) {
    const stack = await findDeployedStack(named);
    const cluster = await reaching();
    return { cluster, deployed: await cluster.servedBy(stack) };
  }
  const cluster = await reaching();
  const { active, idle } = await stacksFor(fleet, cluster);
  if (active.stackName !== named.stackName)
    print(
      `the cluster calls its standby, ${active.stackName}; \`gatehouse switch --back\` returns it`,
    );
  return { cluster, deployed: await cluster.servedBy(await findDeployedStack(active)), idle };
}
