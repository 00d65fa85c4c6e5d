import { join } from 'node:path';
import { describeError } from '../../shared/errors/describe.ts';
import { jsonEqual } from '../../shared/json/values.ts';
import type { Release } from '../manifests/release.ts';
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
  /** Clusters that are left as they are. */
  readonly skip: readonly string[];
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
  if (!target && !history.unfinished)
    throw new Error(
      `no rollout has recorded an earlier release of ${address.stackName}; deploy the previous commit`,
    );

  const release = target && (await readRelease(target.release, address.aws));
  const { clusters, undone } = await callersOf(stack, release, options);
  const stays = ({ entry }: ReachedCluster) => knows(release, entry.name);
  const newcomers = clusters.filter((one) => !stays(one));
  requireWayBack(newcomers, history, release);
  await sendBack(newcomers, history, options);
  if (!target || !release) {
    report(
      `${address.stackName} has no earlier release, so it stays deployed, and no cluster calls it`,
    );
    return undone;
  }

  // The next release is held against what the target logged, and not against the one that failed.
  const goodUntil = returnsToGood
    ? (history.goodUntil ?? Date.parse(stack.deployedAt))
    : target.replacedAt;
  const record = async (good: Snapshot, deployedAt: string) => {
    const { arrivals } = history;
    const previous = returnsToGood ? history.previous : undefined;
    const rolledBack = { at: new Date().toISOString(), deployedAt, release };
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

function knows(release: Release | undefined, cluster: string | undefined): boolean {
  return release?.clusters.some(({ name }) => name === cluster) ?? false;
}

/** The stack's clusters that call it. One that it only stands by for has nothing to restore. */
async function callersOf(
  stack: DeployedStack,
  earlier: Release | undefined,
  options: RollbackOptions,
) {
  const { address } = stack;
  const clusters: ReachedCluster[] = [];
  const undone: string[] = [];
  const { clusters: served } = await readRelease(stack.releaseUrl, stack.aws);
  const names = new Set([...served, ...stack.release.clusters].map(({ name }) => name));
  // A release that turns every policy off in a cluster leaves no webhook by which to tell.
  const silenced = served
    .filter(({ name, configurations }) => configurations.length === 0 && knows(earlier, name))
    .filter(({ stacks }) => stacks?.standby !== address.awsName)
    .map(({ name }) => name);
  const reach = async (name: string) => {
    try {
      const entry = options.fleet.clusters.find((one) => one.name === name) ?? { name };
      const cluster = await reachOneOfMany(options, entry);
      const isSilenced = silenced.includes(name) && !(await cluster.calledStack());
      if (isSilenced || (await cluster.calls(address))) clusters.push(cluster);
    } catch (error) {
      const problem = `${name} was not reached: ${describeError(error)}`;
      if (earlier && !knows(earlier, name)) {
        throw new Error(
          `${problem}\nThe earlier release would lock it out, so nothing was rolled back. If it does not call this stack, run \`gatehouse rollback --stack ${address.stackName} --skip ${name}\`.`,
        );
      }
      undone.push(problem);
    }
  };
  await Promise.all([...names].filter((name) => !options.skip.includes(name)).map(reach));
  return { clusters, undone };
}

function requireWayBack(
  newcomers: readonly ReachedCluster[],
  { arrivals = {} }: History,
  earlier: Release | undefined,
): void {
  const stuck = newcomers.find(({ entry }) => !Object.hasOwn(arrivals, entry.name ?? ''));
  if (!stuck) return;
  const why = earlier
    ? 'the earlier release does not know it; switch it to another stack, or uninstall it, and run `gatehouse rollback`'
    : 'no rollout has recorded an earlier release; deploy the previous commit';
  throw new Error(`nothing was rolled back: ${stuck.entry.name} calls this stack, and ${why}`);
}

/** The earlier release would answer 401 to a cluster that it does not know, so those leave first. */
async function sendBack(
  newcomers: readonly ReachedCluster[],
  { arrivals = {} }: History,
  { fleet }: RollbackOptions,
): Promise<void> {
  for (const cluster of newcomers) {
    const left = arrivals[cluster.entry.name ?? ''];
    if (left) await installFrom(await findDeployedStack(stackAddress(fleet, left)), cluster);
    else await uninstallFrom(fleet, cluster);
  }
}
