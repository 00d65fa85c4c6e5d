import { describeError } from '../../shared/errors/describe.ts';
import type { FleetCluster } from '../config/fleet.ts';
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
}

/** Reaches a stack's clusters before it is changed. It throws if a deploy would lock one out. */
export async function clustersOf(
  address: StackAddress,
  deployed: DeployedStack | undefined,
  access: FleetAccess & { readonly skip: readonly string[] },
): Promise<StackClusters> {
  const { fleet, skip, report } = access;
  const isThis = (key?: string) => stackAddress(fleet, key).awsName === address.awsName;
  const belongs = ({ stack, standby }: FleetCluster) =>
    isThis(stack) || (standby !== undefined && isThis(standby));
  const entries = fleet.clusters.filter(({ name }) => !skip.includes(name));
  for (const { name } of deployed?.release.clusters ?? []) {
    const entry = fleet.clusters.find((one) => one.name === name);
    if (!entry)
      report(
        `warning: ${name} has left the config; unless it was uninstalled, it will be locked out`,
      );
    else if (entries.includes(entry) && !belongs(entry)) await requireGone(access, entry, address);
  }
  const served: StackClusters['served'][number][] = [];
  const waiting: ReachedCluster[] = [];
  for (const entry of entries.filter(belongs)) {
    const { cluster } = await reach(access, entry);
    const { active, idle } = await stacksFor(fleet, cluster);
    if (active.awsName === address.awsName) served.push({ cluster, idle });
    else waiting.push(cluster);
  }
  return { served, waiting };
}

async function requireGone(access: FleetAccess, entry: FleetCluster, address: StackAddress) {
  if ((await reach(access, entry)).called !== address.awsName) return;
  throw new Error(
    `${entry.name} still calls ${address.stackName}, which would no longer know it; keep that stack as its standby until it has been switched`,
  );
}

async function reach(access: FleetAccess, entry: FleetCluster) {
  try {
    const cluster = await reachOneOfMany(access, entry);
    return { cluster, called: await cluster.calledStack() };
  } catch (error) {
    throw new Error(
      `${entry.name} cannot be reached: ${describeError(error)}; to go on without it, pass --skip ${entry.name}`,
    );
  }
}
