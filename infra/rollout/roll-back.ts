import { join } from 'node:path';
import { describeError } from '../../shared/errors/describe.ts';
import { jsonEqual } from '../../shared/json/values.ts';
import { type DeployedStack, findDeployedStack } from '../operate/deployed-stack.ts';
import {
  type FleetAccess,
  installFrom,
  type ReachedCluster,
  reachOneOfMany,
  uninstallFrom,
} from '../operate/fleet-cluster.ts';
import { readRelease } from '../operate/read-release.ts';
import type { History, Snapshot } from '../operate/release-history.ts';
import { stackAddress } from '../operate/stack-address.ts';
import { deploy, writeAssembly } from './cdk.ts';
import {
  deployedTemplate,
  pointAliases,
  pointAliasesAtTemplate,
  snapshotOf,
} from './stack-state.ts';
import { changesBeyondAliases, describeChanges } from './template-changes.ts';

export interface RollbackOptions extends FleetAccess {
  /** Where an assembly may be written. */
  readonly workDir: string;
}

export function savedAssemblyDir(workDir: string, stackName: string): string {
  return join(workDir, 'previous', stackName);
}

/**
 * Returns a stack and its clusters to the release before. It is safe to run again. One cluster that
 * cannot be reached does not hold up the others: the result says what is left undone.
 */
export async function rollBack(stack: DeployedStack, options: RollbackOptions): Promise<string[]> {
  const { address, history, store } = stack;
  const { report } = options;
  const template = await deployedTemplate(address);
  const hasMovedOn = !jsonEqual(history.good?.template, template);
  const returnsToGood = history.unfinished || history.rolledBack || hasMovedOn;
  const target = returnsToGood ? history.good : history.previous;
  const { clusters, undone } = await callersOf(stack, options);
  if (!target && !history.unfinished)
    throw new Error(
      `no rollout has recorded an earlier release of ${address.stackName}; deploy the previous commit`,
    );

  const release = target && (await readRelease(target.release, address.aws));
  const stays = ({ entry }: ReachedCluster) =>
    release?.clusters.some(({ name }) => name === entry.name);
  await sendBack(
    clusters.filter((one) => !stays(one)),
    history,
    options,
  );
  if (!target) {
    report(
      `${address.stackName} has no earlier release, so it stays deployed, and no cluster calls it`,
    );
    return undone;
  }

  const record = async (good: Snapshot, deployedAt: string) => {
    const { arrivals, goodUntil } = history;
    const previous = returnsToGood ? history.previous : undefined;
    const rolledBack = { at: new Date().toISOString(), deployedAt };
    await store.write({ formatVersion: 1, good, previous, arrivals, goodUntil, rolledBack });
  };
  const restoreWebhooks = async () => {
    const restored = await findDeployedStack(address);
    const installing = clusters.filter(stays).map((cluster) =>
      installFrom(restored, cluster).then(
        () => [],
        (error: unknown) =>
          `${cluster.entry.name} keeps the newer webhooks: ${describeError(error)}`,
      ),
    );
    return (await Promise.all(installing)).flat();
  };

  const changes = changesBeyondAliases(target.template, template);
  await record(target, stack.deployedAt);
  // The earlier webhooks may call what the release removed, and would then judge nothing.
  if (changes.every(({ verb }) => verb !== 'removes')) {
    await pointAliases(address, target.versions);
    report(`${address.stackName}: the aliases are back at the earlier release`);
    const left = await restoreWebhooks();
    if (changes.length === 0) return [...undone, ...left];
  }
  const dir = writeAssembly(savedAssemblyDir(options.workDir, address.stackName), target);
  report(`the release also ${describeChanges(changes)}, so the saved assembly is deployed: ${dir}`);
  await deploy(dir, address);
  await pointAliasesAtTemplate(address);
  const redeployed = await findDeployedStack(address);
  await record(
    { ...target, ...(await snapshotOf(redeployed, target.manifest)) },
    redeployed.deployedAt,
  );
  return [...undone, ...(await restoreWebhooks())];
}

/** The stack's clusters that call it. One that it only stands by for has nothing to restore. */
async function callersOf(stack: DeployedStack, options: RollbackOptions) {
  const clusters: ReachedCluster[] = [];
  const undone: string[] = [];
  const { clusters: served } = await readRelease(stack.releaseUrl, stack.aws);
  const names = new Set([...served, ...stack.release.clusters].map(({ name }) => name));
  const reaching = [...names].map(async (name) => {
    try {
      const entry = options.fleet.clusters.find((one) => one.name === name) ?? { name };
      const cluster = await reachOneOfMany(options, entry);
      if ((await cluster.calledStack()) === stack.address.awsName) clusters.push(cluster);
    } catch (error) {
      undone.push(`${name} was not reached: ${describeError(error)}`);
    }
  });
  await Promise.all(reaching);
  return { clusters, undone };
}

/** The earlier release would answer 401 to a cluster that it does not know, so those leave first. */
async function sendBack(
  newcomers: readonly ReachedCluster[],
  { arrivals = {} }: History,
  { fleet }: RollbackOptions,
): Promise<void> {
  for (const cluster of newcomers) {
    const { name = '' } = cluster.entry;
    if (!Object.hasOwn(arrivals, name)) {
      throw new Error(
        `${name} calls this stack, and the earlier release does not know it; switch it to another stack, or uninstall it, and run this again`,
      );
    }
    const left = arrivals[name];
    if (left) await installFrom(await findDeployedStack(stackAddress(fleet, left)), cluster);
    else await uninstallFrom(fleet, cluster);
  }
}
