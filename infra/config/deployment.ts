import { DEFAULT_TOKEN_CACHE_SECONDS } from '../../shared/callers/authenticate.ts';
import { isReadOnly } from '../../shared/cluster/permissions.ts';
import { ownValue } from '../../shared/json/values.ts';
import type { BoundPolicy, Mode, PolicySettings } from '../../shared/policy/bind.ts';
import type { MeetsConditions } from '../../shared/policy/conditions.ts';
import type { DeployedPolicy } from '../../shared/policy/deployed.ts';
import { labelOf, titleOf } from '../../shared/policy/label.ts';
import { softerOf } from '../../shared/policy/modes.ts';
import type { BoundJob, JobSettings } from '../../shared/policy/run-job.ts';
import { everyConditionOf } from '../../shared/simulator/match.ts';
import type { Recipe } from '../loaders/loader.ts';
import type { FunctionConfig } from './function-schema.ts';
import type { ClusterConfig, Config } from './schema.ts';

interface Planned<Type, Bound, Settings> extends Recipe {
  readonly type: Type;
  readonly name: string;
  /** Its key under `functions`, which for a member of a set is not its name. */
  readonly entry: string;
  readonly member?: string;
  readonly sources: readonly string[];
  readonly description?: string;
  readonly config: FunctionConfig;
  /** What `bound` was made from, and what the artifact makes it from again. */
  readonly settings: Settings;
  readonly bound: Bound;
  /** Its other forms, by the clusters whose params give it one. */
  readonly variants?: ReadonlyMap<string, PlannedFunction>;
}

export type PlannedPolicy = Planned<'webhook', BoundPolicy, PolicySettings>;
export interface PlannedJob extends Planned<'job', BoundJob, JobSettings> {
  /** Those that it judges by. */
  readonly policies: readonly PlannedPolicy[];
}
/** An entry of `functions`, or one member of a set. `lambdasOf` says which Lambda holds it. */
export type PlannedFunction = PlannedPolicy | PlannedJob;

export interface Cluster extends ClusterConfig {
  readonly name: string;
  /** Stands for `access.eks` in logical IDs. @default - `access.eks` itself */
  readonly eksKey?: string;
}

/** A checked config with its policies loaded. The stack, `dev` and `check` all start from it. */
export interface Deployment {
  readonly name: string;
  /** Set where this is the part that one stack holds: its key in `stacks`, or else `name`. */
  readonly stack?: string;
  /** What the config's paths are relative to. */
  readonly baseDir: string;
  readonly config: Config;
  /** In the config's order, which is the order in which mutators run. */
  readonly functions: readonly PlannedFunction[];
  readonly clusters: readonly Cluster[];
  readonly warnings: readonly string[];
  /** May be absent if no policy has match conditions. */
  readonly meetsConditions?: MeetsConditions;
}

export function policiesOf({ functions }: Deployment): PlannedPolicy[] {
  return functions.filter((planned) => planned.type === 'webhook');
}

/** The default is left out of artifacts and releases, so that a config without the key keeps its own. */
export function chosenTokenCacheSeconds({ config }: Deployment): number | undefined {
  const { tokenCacheSeconds } = config;
  return tokenCacheSeconds === DEFAULT_TOKEN_CACHE_SECONDS ? undefined : tokenCacheSeconds;
}

/** What the config and messages call it. */
export function shownNameOf(planned: PlannedFunction): string {
  return planned.type === 'job' ? planned.name : titleOf(labelOf(planned));
}

export function hasConditions({ bound, config: filter }: PlannedPolicy): boolean {
  return everyConditionOf({ bound, filter }).length > 0;
}

export function readsCluster({ bound, variants }: PlannedFunction): boolean {
  return (
    Boolean(bound.declaration.access?.length) || [...(variants?.values() ?? [])].some(readsCluster)
  );
}

export function deployedPolicy({ clusters }: Deployment, planned: PlannedPolicy): DeployedPolicy {
  const { name, bound } = planned;
  const { namespaceSelector, objectSelector, matchConditions } = planned.config;
  const filter = { namespaceSelector, objectSelector, matchConditions };
  return { name, bound, filter, modes: modesOf(clusters, planned) };
}

export function modesOf(
  clusters: readonly Cluster[],
  planned: PlannedFunction,
): Record<string, Mode> {
  return Object.fromEntries(clusters.map((cluster) => [cluster.name, modeIn(cluster, planned)]));
}

export function modeIn(cluster: Cluster, planned: PlannedFunction): Mode {
  const mode =
    ownValue(cluster.modes, shownNameOf(planned)) ??
    ownValue(cluster.modes, planned.entry) ??
    planned.config.mode;
  if (planned.type === 'webhook') return softerOf(mode, planned.bound.declaration.strictestMode);
  // A trial changes nothing, so a job that writes runs only under `enforce`.
  const { bound } = planned.variants?.get(cluster.name) ?? planned;
  const writes = !(bound.declaration.access ?? []).every(isReadOnly);
  return writes && mode !== 'enforce' ? 'off' : mode;
}

/** With no name, the only cluster, or the first when the choice is harmless. */
export function chooseCluster<T extends { name: string }>(
  clusters: readonly T[],
  name: string | undefined,
  { orFirst = false } = {},
): T {
  const implied = orFirst || clusters.length === 1 ? clusters[0] : undefined;
  const chosen = name === undefined ? implied : clusters.find((cluster) => cluster.name === name);
  if (chosen) return chosen;
  const problem =
    name === undefined
      ? 'there are several clusters'
      : `there is no cluster ${JSON.stringify(name)}`;
  throw new Error(
    `${problem}; pass --cluster with one of ${clusters.map((cluster) => cluster.name).join(', ')}`,
  );
}

export function chooseFunction<T extends { name: string }>(
  functions: readonly T[],
  name: string,
  what = 'function',
): T {
  const chosen = functions.find((candidate) => candidate.name === name);
  if (chosen) return chosen;
  const names = functions.map((candidate) => candidate.name).join(', ');
  throw new Error(
    `there is no ${what} ${JSON.stringify(name)}${names && `; choose one of ${names}`}`,
  );
}
