import { stringifyJson } from '../../shared/json/codec.ts';
import { isRecord, ownValue } from '../../shared/json/values.ts';
import { type Mistake, recordIn } from '../yaml/mistakes.ts';
import type { Path } from '../yaml/read.ts';
import type { PlannedFunction } from './deployment.ts';
import { isFromFolder } from './plan-folder.ts';
import { isWoken } from './wakes.ts';

/** Plans an entry again with other params. It reports their mistakes at `path`, and then gives nothing. */
export type PlanWith = (params: unknown, path: Path) => PlannedFunction[];

export interface RawEntry {
  readonly name: string;
  readonly params: unknown;
  /** The unchecked `clusters` of the config. */
  readonly clusters: unknown;
}

/** An entry's functions, each with its forms for the clusters that lay params over the entry's. */
export function withClusterParams(
  functions: readonly PlannedFunction[],
  entry: RawEntry,
  planWith: PlanWith,
  mistakes: Mistake[],
): PlannedFunction[] {
  const planned = new Map<string, PlannedFunction[]>();
  const byCluster = overlaysFor(entry).flatMap(([cluster, overlay]) => {
    const path = ['clusters', cluster, 'params', entry.name];
    if (functions.some(isFromFolder)) {
      const message = 'does not apply to a folder; vary its policies with modes and exemptions';
      mistakes.push({ path, message });
      return [];
    }
    const key = stringifyJson(overlay);
    const forms = planned.get(key) ?? planWith({ ...recordIn(entry.params), ...overlay }, path);
    planned.set(key, forms);
    const message = forms.length > 0 && whatCannotVary(functions, forms, entry.name);
    if (message) mistakes.push({ path, message });
    return forms.length > 0 && !message ? [{ cluster, forms }] : [];
  });
  if (byCluster.length === 0) return [...functions];
  return functions.map((usual, at) => ({
    ...usual,
    variants: new Map(byCluster.map(({ cluster, forms }) => [cluster, forms[at] ?? usual])),
  }));
}

function overlaysFor({ name, clusters }: RawEntry): [string, Record<string, unknown>][] {
  return Object.entries(recordIn(clusters)).flatMap(([cluster, value]) => {
    const overlay = ownValue(recordIn(recordIn(value).params), name);
    return isRecord(overlay) ? [[cluster, overlay] as [string, typeof overlay]] : [];
  });
}

/** All of a stack's clusters share its Lambdas, routes, schedules and queues. */
function whatCannotVary(
  usual: readonly PlannedFunction[],
  varied: readonly PlannedFunction[],
  entry: string,
): string | undefined {
  const differsIn = (read: (planned: PlannedFunction) => unknown) =>
    stringifyJson(usual.map(read)) !== stringifyJson(varied.map(read));
  const kindOf = (one: PlannedFunction) => (one.type === 'job' ? 'job' : one.bound.policy.type);
  const describe = (one: PlannedFunction) => `the ${kindOf(one)} ${one.name}`;
  const secondEntry = 'use a second entry, and turn each off where it is not wanted';
  if (differsIn(describe)) {
    const [before, after] = [usual, varied].map((list) => list.map(describe).join(' and '));
    return `would change the members of ${entry} from ${before} to ${after}; ${secondEntry}`;
  }
  if (differsIn(({ bound }) => bound.timeoutSeconds))
    return `would change the timeout, which all clusters share; set timeoutSeconds on ${entry}`;
  if (differsIn((one) => one.type === 'job' && one.bound.everyMinutes))
    return `would change the schedule, which all clusters share; set everyMinutes on ${entry}`;
  if (differsIn((one) => [isWoken(one), one.bound.declaration.layer?.name]))
    return `would change a layer or a queue, which all clusters share; ${secondEntry}`;
  return undefined;
}

export function mistakesOfClusterParams(raw: Record<string, unknown>): Mistake[] {
  const entries = Object.keys(recordIn(raw.functions));
  const message = `is not an entry of functions; the entries are ${entries.join(', ')}`;
  return Object.entries(recordIn(raw.clusters)).flatMap(([name, cluster]) =>
    Object.keys(recordIn(recordIn(cluster).params))
      .filter((key) => !entries.includes(key))
      .map((key) => ({ path: ['clusters', name, 'params', key], message })),
  );
}
