import { describeError } from '../../shared/errors/describe.ts';
import { type Fleet, type FleetCluster, requireContext } from '../config/fleet.ts';
import type { KeyPair } from '../gateway/certificates.ts';
import { stackCalledBy } from '../manifests/ownership.ts';
import type { Address } from './accounts.ts';
import { type Installation, installedConfigurations } from './apply.ts';
import { type DeployedCluster, deployedClusterIn } from './deployed-cluster.ts';
import { findDeployedStack, type ServingStack } from './deployed-stack.ts';
import { diagnoseStandby } from './doctor.ts';
import { install } from './install.ts';
import { type Kubeconfig, openKubeconfig } from './kubeconfig.ts';
import type { Fault } from './probe.ts';
import { openSecretStore } from './secret-store.ts';
import { type StackAddress, stackAddress } from './stack-address.ts';
import { prepareStandby } from './standby.ts';
import { uninstall } from './uninstall.ts';

export interface FleetAccess {
  readonly fleet: Fleet;
  readonly kubeconfig?: string;
  /** In place of the cluster's own. */
  readonly context?: string;
  /** For the probes of clusters under mutual TLS. */
  readonly clientCertificate?: KeyPair;
  report(line: string): void;
}

/** A cluster of a config, reached through its context. */
export interface ReachedCluster {
  readonly entry: Partial<FleetCluster>;
  readonly kubeconfig: Kubeconfig;
  readonly installation: Installation;
  address(): Promise<Address>;
  /** The AWS name of the stack that its webhooks call, if it has any. */
  calledStack(): Promise<string | undefined>;
  /** Whether any webhook calls this stack. After an interrupted switch, some call each of two. */
  calls(stack: StackAddress): Promise<boolean>;
  /** The cluster as this stack has it. */
  servedBy(stack: ServingStack): Promise<DeployedCluster>;
}

export async function reachCluster(
  access: FleetAccess,
  entry: Partial<FleetCluster>,
): Promise<ReachedCluster> {
  const { fleet, context = entry.context, clientCertificate, report } = access;
  const kubeconfig = await openKubeconfig({ kubeconfig: access.kubeconfig, context });
  const { client } = kubeconfig;
  return {
    entry,
    kubeconfig,
    installation: { client, deployment: fleet.name, report },
    async address() {
      const { server, ca, servername } = await kubeconfig.account();
      return { server, ca, servername };
    },
    async calledStack() {
      const [installed] = await installedConfigurations(client, fleet.name);
      return installed && stackCalledBy(installed);
    },
    async calls({ awsName }) {
      const installed = await installedConfigurations(client, fleet.name);
      return installed.some((one) => stackCalledBy(one) === awsName);
    },
    servedBy: async (stack) => ({
      ...(await deployedClusterIn(stack, entry.name)),
      clientCertificate,
    }),
  };
}

/** For a command that goes through several clusters. Each line says which it is about. */
export async function reachOneOfMany(
  access: FleetAccess,
  entry: FleetCluster,
): Promise<ReachedCluster> {
  requireContext(entry, access.fleet.clusters);
  const report = (line: string) => access.report(`${entry.name}: ${line}`);
  return reachCluster({ ...access, report }, entry);
}

/** The stack that a cluster is to call, and its other one. It stays on its standby once it is there. */
export async function stacksFor(
  fleet: Fleet,
  { entry, calledStack }: ReachedCluster,
): Promise<{ active: StackAddress; idle?: StackAddress }> {
  const own = stackAddress(fleet, entry.stack);
  if (entry.standby === undefined) return { active: own };
  const standby = stackAddress(fleet, entry.standby);
  const isSwitched = (await calledStack()) === standby.awsName;
  return isSwitched ? { active: standby, idle: own } : { active: own, idle: standby };
}

export async function installFrom(
  stack: ServingStack,
  cluster: ReachedCluster,
): Promise<DeployedCluster> {
  const deployed = await cluster.servedBy(stack);
  await install(deployed, cluster.installation, { address: await cluster.address() });
  return deployed;
}

/** A failure is only reported: the stack may be down, or may come later in a rollout. */
export async function prepareIdleStack(cluster: ReachedCluster, idle: StackAddress): Promise<void> {
  const { installation } = cluster;
  try {
    const standby = await cluster.servedBy(await findDeployedStack(idle));
    await prepareStandby(standby, installation, await cluster.address());
  } catch (error) {
    installation.report(
      `warning: ${idle.stackName} is not ready to take over: ${describeError(error)}`,
    );
  }
}

/** Removes the webhooks and accounts, and deletes the tokens that any of the cluster's stacks has. */
export function uninstallFrom(
  fleet: Fleet,
  { installation, entry }: ReachedCluster,
): Promise<void> {
  return uninstall(installation, entry.name, (cluster, called) => {
    const { stack, standby } = fleet.clusters.find(({ name }) => name === cluster) ?? {};
    const others = standby === undefined ? [] : [stack, standby];
    const names = new Set([called, ...others.map((key) => stackAddress(fleet, key).awsName)]);
    return [...names].map((name) => ({
      stack: name,
      secrets: openSecretStore(stackAddress(fleet, name).aws),
    }));
  });
}

export async function faultsOfIdleStack(
  cluster: ReachedCluster,
  idle: StackAddress,
): Promise<Fault[]> {
  const faults = await findDeployedStack(idle)
    .then(cluster.servedBy)
    .then((standby) => diagnoseStandby(standby, cluster.installation.client))
    .catch((error: unknown) => [
      { problem: describeError(error), remedy: 'deploy it, and run `gatehouse install`' },
    ]);
  return faults.map(({ problem, remedy }) => ({
    problem: `${idle.stackName} could not take over: ${problem}`,
    remedy,
  }));
}
