// One stack's turn in a rollout. Each step leaves its state in the stack's history, so a rollout can
// stop anywhere, and running it again goes on from there.
import { join } from 'node:path';
import { describeError } from '../../shared/errors/describe.ts';
import { jsonEqual } from '../../shared/json/values.ts';
import {
  type DeployedStack,
  findDeployedStack,
  findStackIfAny,
} from '../operate/deployed-stack.ts';
import { diagnose } from '../operate/doctor.ts';
import { installFrom, prepareIdleStack, type ReachedCluster } from '../operate/fleet-cluster.ts';
import type { History, Snapshot } from '../operate/release-history.ts';
import type { StackAddress } from '../operate/stack-address.ts';
import { deploy, stackIn, writeAssembly } from './cdk.ts';
import { Health } from './health.ts';
import { requireOwnAccount, untilAtRest } from './readiness.ts';
import { type RollbackOptions, rollBack, savedAssemblyDir } from './roll-back.ts';
import type { SavedSources } from './saved-sources.ts';
import { type ClusterOptions, clustersOf, type StackClusters } from './stack-clusters.ts';
import { deployedTemplate, pointAliasesAtTemplate, snapshotOf } from './stack-state.ts';
import {
  changesBeyondAliases,
  describeChanges,
  digestOf,
  isDeployedAs,
} from './template-changes.ts';
import { healthBefore, type WatchOptions, watch } from './watch.ts';

export interface RolloutOptions extends RollbackOptions, ClusterOptions, WatchOptions {
  readonly sources: SavedSources;
  readonly dryRun: boolean;
  showFlips(cluster: ReachedCluster, before: SavedSources | undefined): Promise<void>;
}

/** `unproved` is a release that is deployed, and that no review has tried. */
export type Outcome = 'passed' | 'faulty' | 'unproved';

type Release = Pick<Snapshot, 'template' | 'manifest'>;

export const assemblyDir = (workDir: string) => join(workDir, 'assembly');

export async function rollOut(address: StackAddress, options: RolloutOptions): Promise<Outcome> {
  const { report } = options;
  const release = stackIn(assemblyDir(options.workDir), address.stackName);
  await untilAtRest(address, report);
  const before = await findStackIfAny(address);
  if (!before) await requireOwnAccount(address);
  const clusters = await clustersOf(address, before, options);
  const history = before ? await withPresentAsGood(before, release) : { formatVersion: 1 as const };
  const isSettled = !history.unfinished && !history.rolledBack;
  if (before && isSettled && history.good?.passedAs === digestOf(release.template)) {
    report('it has this release already, which has passed its watch');
    if (!options.dryRun) await installAll(before, clusters);
    return 'passed';
  }

  await announce(before, history, release, options);
  const passedAs = history.good?.passedAs;
  const saved = passedAs ? await before?.store.get<SavedSources>(passedAs) : undefined;
  for (const { cluster } of clusters.served) await options.showFlips(cluster, saved);
  return options.dryRun
    ? 'passed'
    : replace(address, { release, clusters, before, history }, options);
}

interface Turn {
  readonly release: Release;
  readonly clusters: StackClusters;
  readonly before?: DeployedStack;
  readonly history: History;
}

async function replace(
  address: StackAddress,
  turn: Turn,
  options: RolloutOptions,
): Promise<Outcome> {
  const { release, clusters, before, history } = turn;

  const goodUntil = history.goodUntil ?? Date.now();
  const begun: History = {
    ...history,
    unfinished: true,
    goodUntil,
    arrivals: {
      ...(history.unfinished && history.arrivals),
      ...(await arrivalsAmong(clusters, address)),
    },
  };
  const baseline = before
    ? await healthBefore(address, (history.good ?? release).template, goodUntil)
    : new Health();
  await before?.store.write(begun);
  const verdict = await tryRelease(address, { release, clusters, begun, baseline }, options).catch(
    (error: unknown) => [describeError(error)],
  );
  if (verdict === 'unproved') return verdict;
  if (verdict.length === 0) return recordPass(address, release, options);
  for (const fault of verdict) options.report(`fault: ${fault}`);
  await takeBack(address, options);
  return 'faulty';
}

/** What a plain `cdk deploy` has put there is what a rollout replaces, and would go back to. */
async function withPresentAsGood(stack: DeployedStack, release: Release): Promise<History> {
  const { history } = stack;
  if (history.unfinished || history.rolledBack) return history;
  const template = await deployedTemplate(stack.address);
  if (jsonEqual(history.good?.template, template)) return history;
  const replacedAt = Date.parse(stack.deployedAt);
  // The release on trial is neither the way back from itself, nor the measure of its own health.
  if (isDeployedAs(release.template, template)) return { ...history, goodUntil: replacedAt };
  const previous = history.good && { ...history.good, replacedAt };
  return { formatVersion: 1, good: await snapshotOf(stack, release.manifest), previous };
}

async function announce(
  stack: DeployedStack | undefined,
  { good }: History,
  release: Release,
  { report, workDir }: RolloutOptions,
) {
  if (!stack || !good) return report('it has no earlier release');
  const changes = changesBeyondAliases(good.template, release.template);
  if (changes.length === 0)
    return report('the release changes only what `rollback` takes back in seconds');
  const dir = writeAssembly(savedAssemblyDir(workDir, stack.address.stackName), good);
  report(`the release ${describeChanges(changes)}`);
  report(`the way back is to deploy the saved assembly, which takes as long as a deploy: ${dir}`);
}

async function arrivalsAmong({ served }: StackClusters, { awsName }: StackAddress) {
  const arrivals: Record<string, string | null> = {};
  for (const { cluster } of served) {
    const called = await cluster.calledStack();
    if (called !== awsName) arrivals[cluster.entry.name ?? ''] = called ?? null;
  }
  return arrivals;
}

interface Attempt {
  readonly release: Release;
  readonly clusters: StackClusters;
  readonly begun: History;
  readonly baseline: Health;
}

/** The faults of the release. It throws one that keeps it from being watched. */
async function tryRelease(address: StackAddress, attempt: Attempt, options: RolloutOptions) {
  const { release, clusters, begun, baseline: before } = attempt;
  const { report } = options;
  report('deploying');
  await deploy(assemblyDir(options.workDir), address);
  await (await findDeployedStack(address)).store.write({ ...begun, rolledBack: undefined });
  await pointAliasesAtTemplate(address);
  await installAll(await findDeployedStack(address), clusters);
  // Until now the webhooks and RBAC were the earlier release's, which may explain a failure.
  const since = Date.now();
  if (!clusters.isCalled) {
    report('no cluster calls it, so there is nothing to watch');
    return [];
  }
  report(`watching for ${options.watchMs / 1000} s`);
  const { health, faults } = await watch(address, { ...release, since, before }, options);
  return faults.length === 0 && health.total('reviews') === 0 ? 'unproved' : faults;
}

async function installAll(stack: DeployedStack, { served, waiting }: StackClusters) {
  for (const { cluster, idle } of served) {
    const { client, report } = cluster.installation;
    const deployed = await installFrom(stack, cluster);
    if (idle) await prepareIdleStack(cluster, idle);
    const { faults, warnings } = await diagnose(deployed, client);
    for (const warning of warnings) report(`warning: ${warning}`);
    const lines = faults.map(
      ({ problem, remedy }) => `${cluster.entry.name}: ${problem}; ${remedy}`,
    );
    if (lines.length > 0) throw new Error(lines.join('\n'));
    report('it matches the stack, and every endpoint answers');
  }
  for (const cluster of waiting) await prepareIdleStack(cluster, stack.address);
}

async function recordPass(address: StackAddress, release: Release, options: RolloutOptions) {
  const stack = await findDeployedStack(address);
  const { good, previous, arrivals, goodUntil } = stack.history;
  const passedAs = digestOf(release.template);
  const now = { ...(await snapshotOf(stack, release.manifest)), passedAs };
  await stack.store.put(passedAs, options.sources);
  const replaced = good && { ...good, replacedAt: goodUntil };
  const before = jsonEqual(good?.template, now.template) ? previous : replaced;
  await stack.store.write({ formatVersion: 1, good: now, previous: before, arrivals });
  return 'passed' as const;
}

async function takeBack(address: StackAddress, options: RolloutOptions): Promise<void> {
  await untilAtRest(address, options.report);
  const stack = await findStackIfAny(address);
  if (!stack) return options.report('it was never deployed, so there is nothing to take back');
  options.report('rolling back');
  const undone = await rollBack(stack, { ...options, skip: [...options.skip, ...options.forget] });
  if (undone.length === 0) return options.report('rolled back');
  throw new Error(
    [...undone, `run \`gatehouse rollback --stack ${address.stackName}\` again`].join('\n'),
  );
}
