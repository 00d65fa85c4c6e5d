import { shortened } from '../../shared/policy/bounds.ts';
import { definitionLoader } from '../loaders/load.ts';
import type { Loader } from '../loaders/loader.ts';
import type { loadFolder } from '../loaders/policy-folder.ts';
import { describeProblem, InputError, type Problem } from '../problems.ts';
import {
  describeMistake,
  type Mistake,
  mistakesIn,
  recordIn,
  validParts,
} from '../yaml/mistakes.ts';
import type { Path } from '../yaml/read.ts';
import { mistakesOfBundles } from './bundle-mistakes.ts';
import { mistakesOfClusterParams } from './cluster-params.ts';
import type { mistakesOfConditions } from './condition-mistakes.ts';
import { type Deployment, type PlannedFunction, shownNameOf } from './deployment.ts';
import { doubtsOf } from './doubts.ts';
import { mistakesOfFleet } from './fleet-mistakes.ts';
import { formsOf } from './forms.ts';
import { withHeldPolicies } from './held-policies.ts';
import { mistakesOfFunction, sharedSchema, warningsOfFunction } from './plan-function.ts';
import { type Planning, planRawEntry } from './plan-raw-entry.ts';
import { configSchema } from './schema.ts';
import { mistakesOfStack } from './stack-mistakes.ts';
import { mistakesOfWakes } from './wakes.ts';

export interface Source {
  readonly baseDir: string;
  /** @default those for built-ins and for TypeScript files */
  readonly loaders?: readonly Loader[];
  locate?(path: Path, offset?: number): Omit<Problem, 'message'>;
}

/** What reads other languages than TypeScript. Only a config that uses one needs to be given it. */
export interface Languages {
  readonly loadFolder?: typeof loadFolder;
  readonly mistakesOfConditions?: typeof mistakesOfConditions;
}

/**
 * Checks a config and loads its policies. Each check works from the raw input, so that one mistake
 * does not hide another: the `InputError` lists them all.
 */
export function planWithLanguages(
  languages: Languages,
  input: unknown,
  source: Source,
): Deployment {
  const { baseDir, loaders, locate } = source;
  const raw = recordIn(input);
  const mistakes = mistakesIn(configSchema, input);
  const shared = validParts(sharedSchema.shape, raw);
  const entries = Object.entries(recordIn(raw.functions));
  const uses = entries.map(([name, value]) => String(recordIn(value).use ?? name));
  const planning: Planning = {
    baseDir,
    loadDefinition: definitionLoader(uses, baseDir, loaders),
    loadFolder: loaders ? undefined : languages.loadFolder,
    shared,
    clusters: raw.clusters,
    mistakes,
    inFolders: { problems: [], warnings: [] },
  };
  const functions = entries.flatMap(([name, value]) =>
    planRawEntry(name, recordIn(value), planning),
  );
  mistakes.push(
    ...functions.flatMap(formsOf).flatMap(mistakesOfFunction),
    ...mistakesOfClusterParams(raw),
    ...nameClashes(functions),
    ...mistakesOfBundles(functions),
    ...mistakesOfWakes(functions),
    ...mistakesOfModes(raw, functions),
    ...(languages.mistakesOfConditions?.(raw) ?? []),
    ...mistakesOfStack(raw, baseDir),
  );
  const located = (mistake: Mistake): Problem => ({
    ...locate?.(mistake.path, mistake.offset),
    message: describeMistake(mistake),
  });
  const distinct = new Map(mistakes.map((mistake) => [describeMistake(mistake), mistake]));
  const problems = [...[...distinct.values()].map(located), ...planning.inFolders.problems];
  if (problems.length > 0) throw new InputError(problems);
  const config = configSchema.parse(input);
  const clusters = Object.entries(config.clusters).map(([name, cluster]) => ({ name, ...cluster }));
  const deployment = { name: config.name, baseDir, config, functions, clusters, warnings: [] };
  const misplaced = mistakesOfFleet(deployment).map(located);
  if (misplaced.length > 0) throw new InputError(misplaced);
  const complete = functions.map((planned) => withHeldPolicies(deployment, planned));
  const doubts = [...planning.inFolders.warnings, ...doubtsOf(deployment).map(located)];
  const warnings = [
    ...new Set(complete.flatMap(formsOf).flatMap(warningsOfFunction)),
    ...doubts.map(describeProblem),
  ];
  return { ...deployment, functions: complete, warnings };
}

function nameClashes(functions: readonly PlannedFunction[]): Mistake[] {
  const firsts = new Map(functions.toReversed().map((planned) => [planned.name, planned]));
  return functions.flatMap((planned) => {
    const first = firsts.get(planned.name);
    const message = `${planned.name} is already the name of a function of ${first?.entry}`;
    return first === planned ? [] : { path: ['functions', planned.entry], message };
  });
}

function mistakesOfModes(raw: Record<string, unknown>, functions: readonly PlannedFunction[]) {
  const entries = Object.keys(recordIn(raw.functions));
  const known = [...new Set([...entries, ...functions.map(shownNameOf)])];
  const message = `is not a function; the functions are ${shortened(known.join(', '))}`;
  // Nothing is known of the policies of a folder that was refused.
  const unloaded = entries.filter((entry) => !functions.some((one) => one.entry === entry));
  const isUnknown = (key: string) =>
    !known.includes(key) && !unloaded.some((entry) => key.startsWith(`${entry}/`));
  return Object.entries(recordIn(raw.clusters)).flatMap(([name, cluster]) =>
    Object.keys(recordIn(recordIn(cluster).modes))
      .filter(isUnknown)
      .map((key) => ({ path: ['clusters', name, 'modes', key], message })),
  );
}
