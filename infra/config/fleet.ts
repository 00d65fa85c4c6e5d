// What commands need of a config to find a cluster and its stacks. Nothing else of it is checked
// or loaded, so that a broken policy cannot stand in the way of a repair.
import * as z from 'zod';
import { isRecord } from '../../shared/json/values.ts';
import { InputError } from '../problems.ts';
import { describeMistake, mistakesIn } from '../yaml/mistakes.ts';
import { readConfigFile } from './config-file.ts';
import { chooseCluster } from './deployment.ts';
import { orEmpty } from './function-schema.ts';

const text = z.string().optional();

const fleetSchema = z.object({
  name: z.string(),
  stacks: orEmpty(
    z.record(
      z.string(),
      orEmpty(z.object({ account: text, region: text, profile: text, role: text })),
    ),
  ),
  clusters: orEmpty(
    z.record(z.string(), orEmpty(z.object({ stack: text, standby: text, context: text }))),
  ),
});

export interface FleetCluster {
  readonly name: string;
  readonly stack?: string;
  readonly standby?: string;
  readonly context?: string;
}

export interface Fleet extends Omit<z.output<typeof fleetSchema>, 'clusters'> {
  /** None where only the deployment's name is known. */
  readonly clusters: readonly FleetCluster[];
}

export function readFleet(file: string): Fleet {
  const { value, lineOf } = readConfigFile(file);
  if (!isRecord(value) || typeof value.name !== 'string')
    throw new InputError([{ file, message: 'has no name; add one, or pass --name' }]);
  const parsed = fleetSchema.safeParse(value);
  if (parsed.success) {
    const clusters = Object.entries(parsed.data.clusters).map(([name, one]) => ({ name, ...one }));
    return { ...parsed.data, clusters };
  }
  // Without `stacks` there is one stack, and the rest would only save typing --context.
  if (value.stacks === undefined) return { name: value.name, stacks: {}, clusters: [] };
  throw new InputError(
    mistakesIn(fleetSchema, value).map((mistake) => ({
      file,
      line: lineOf(mistake.path),
      message: `${describeMistake(mistake)}; mend it, or pass --name and --stack`,
    })),
  );
}

/** For a command that goes through several clusters: the current context can be only one of them. */
export function requireContext(entry: FleetCluster, clusters: readonly FleetCluster[]): void {
  if (entry.context === undefined && clusters.some(({ name }) => name !== entry.name))
    throw new Error(`clusters.${entry.name} has no context; give it one`);
}

/** The cluster of this name or else of this context, or else the only one. */
export function findCluster<C extends FleetCluster>(
  clusters: readonly C[],
  { cluster, context }: { cluster?: string; context?: string },
): C | undefined {
  if (cluster !== undefined) return clusters.find(({ name }) => name === cluster);
  const byContext = clusters.filter((one) => context !== undefined && one.context === context);
  const candidates = byContext.length > 0 ? byContext : clusters;
  return candidates.length === 1 ? candidates[0] : undefined;
}

/** The cluster whose modes and params apply: as `findCluster` has it, or else the first. */
export function judgedCluster<C extends FleetCluster>(
  clusters: readonly C[],
  options: { cluster?: string; context?: string },
): C {
  return (
    findCluster(clusters, options) ?? chooseCluster(clusters, options.cluster, { orFirst: true })
  );
}
