import { isReadOnly } from '../../shared/cluster/permissions.ts';
import { ownValue } from '../../shared/json/values.ts';
import type { BoundPolicy, Mode, PolicySettings } from '../../shared/policy/bind.ts';
import type { BoundJob, JobSettings } from '../../shared/policy/run-job.ts';
import type { FunctionConfig } from './function-schema.ts';
import type { ClusterConfig, Config } from './schema.ts';

interface Planned<Type, Bound, Settings> {
  readonly type: Type;
  readonly name: string;
  /** Its key under `functions`, which for a member of a set is not its name. */
  readonly entry: string;
  readonly member?: string;
  readonly module: string;
  readonly sources: readonly string[];
  readonly description?: string;
  readonly config: FunctionConfig;
  /** What `bound` was made from, and what the bundle makes it from again. */
  readonly settings: Settings;
  readonly bound: Bound;
}

export type PlannedWebhook = Planned<'webhook', BoundPolicy, PolicySettings>;
export type PlannedJob = Planned<'job', BoundJob, JobSettings>;
export type PlannedFunction = PlannedWebhook | PlannedJob;

export interface Cluster extends ClusterConfig {
  readonly name: string;
}

/** A checked config with its policies loaded. The stack, `dev` and `check` all start from it. */
export interface Deployment {
  readonly name: string;
  /** What the config's paths are relative to. */
  readonly baseDir: string;
  readonly config: Config;
  /** In the config's order, which is the order in which mutators run. */
  readonly functions: readonly PlannedFunction[];
  readonly clusters: readonly Cluster[];
  readonly warnings: readonly string[];
}

export function webhooksOf({ functions }: Deployment): PlannedWebhook[] {
  return functions.filter((planned) => planned.type === 'webhook');
}

export function readsCluster({ bound }: PlannedFunction): boolean {
  return Boolean(bound.declaration.access?.length);
}

export function modeIn(cluster: Cluster, planned: PlannedFunction): Mode {
  const mode =
    ownValue(cluster.modes, planned.name) ??
    ownValue(cluster.modes, planned.entry) ??
    planned.config.mode;
  // A trial changes nothing, so a job that writes runs only under `enforce`.
  const writes = !(planned.bound.declaration.access ?? []).every(isReadOnly);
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
