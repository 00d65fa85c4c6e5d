import { describeError } from '../../shared/errors/describe.ts';
import type { FleetCluster } from '../config/fleet.ts';
import { requireOwnConfigurations } from '../operate/apply.ts';
import type { DeployedStack } from '../operate/deployed-stack.ts';
import {
  type FleetAccess,
  type ReachedCluster,
  reachOneOfMany,
  stacksFor,
} from '../operate/fleet-cluster.ts';
import { type StackAddress, stackAddress } from '../operate/stack-address.ts';

export interface StackClusters {
  /** Those that call the stack, or are to. `idle` is the other stack of one that has two. */
  readonly served: readonly { cluster: ReachedCluster; idle?: StackAddress }[];
  /** Those that call their other stack. */
  readonly waiting: readonly ReachedCluster[];
  /** Whether any cluster calls it. One that is skipped is taken to call its own stack. */
  readonly isCalled: boolean;
}

export interface ClusterOptions extends FleetAccess {
  /** Clusters that are neither reached nor installed. */
  readonly skip: readonly string[];
  /** Clusters that cannot be asked, and that the operator knows to have left their stacks. */
  readonly forget: readonly string[];
}

/** Reaches a stack's clusters before it is changed. It throws if a deploy would lock one out. */
export async function clustersOf(
  address: StackAddress,
  deployed: DeployedStack | undefined,
  access: ClusterOptions,
): Promise<StackClusters> {
  const { fleet, skip } = access;
  const isThis = (key?: string) => stackAddress(fleet, key).awsName === address.awsName;
  const belongs = ({ stack, standby }: FleetCluster) =>
    isThis(stack) || (standby !== undefined && isThis(standby));
  const entries = fleet.clusters.filter(({ name }) => !skip.includes(name));
  for (const { name } of deployed?.release.clusters ?? []) {
    const entry = fleet.clusters.find((one) => one.name === name);
    if (!entry || !belongs(entry)) await requireGone(access, name, address);
  }
  const served: StackClusters['served'][number][] = [];
  const waiting: ReachedCluster[] = [];
  for (const entry of entries.filter(belongs)) {
    const { cluster } = await reach(access, entry, address);
    await requireOwnConfigurations(cluster.installation, entry.name).catch((cause: unknown) => {
      throw new Error(`${entry.name} could not be installed, so nothing is deployed`, { cause });
    });
    const { active, idle } = await stacksFor(fleet, cluster);
    if (active.awsName === address.awsName) served.push({ cluster, idle });
    else waiting.push(cluster);
  }
  const hasSkipped = fleet.clusters.some(({ name, stack }) => skip.includes(name) && isThis(stack));
  return { served, waiting, isCalled: served.length > 0 || hasSkipped };
}

async function requireGone(access: ClusterOptions, name: string, address: StackAddress) {
  const entry = access.fleet.clusters.find((one) => one.name === name);
  if (!entry || access.skip.includes(name)) {
    if (access.forget.includes(name)) return;
    throw new Error(
      `${name} ${entry ? 'is skipped' : 'has left the config'}, and would be locked out if it still calls ${address.stackName}; once it is uninstalled, switched or deleted, pass --forget ${name}`,
    );
  }
  if (!(await reach(access, entry, address)).calls) return;
  throw new Error(
    `${entry.name} still calls ${address.stackName}, which would no longer know it; keep that stack as its standby until it has been switched`,
  );
}

async function reach(access: FleetAccess, entry: FleetCluster, address: StackAddress) {
  try {
    const cluster = await reachOneOfMany(access, entry);
    return { cluster, calls: await cluster.calls(address) };
  } catch (error) {
    throw new Error(
      `${entry.name} cannot be reached: ${describeError(error)}; to go on without it, pass --skip ${entry.name}`,
    );
  }
}
