import * as z from 'zod';
import { shortened } from '../../shared/policy/bounds.ts';
import { folderParams } from '../engines/folder-params.ts';
import { definitionFrom, loadDefinition } from '../loaders/load.ts';
import type { Loader } from '../loaders/loader.ts';
import { isPolicyFolder, loadFolder } from '../loaders/policy-folder.ts';
import { describeProblem, InputError, type Problem } from '../problems.ts';
import type { Path } from '../yaml/read.ts';
import { mistakesOfBundles } from './bundle-mistakes.ts';
import { type Deployment, type PlannedFunction, shownNameOf } from './deployment.ts';
import { doubtsOf } from './doubts.ts';
import { type FunctionConfig, functionSchema } from './function-schema.ts';
import { describeMistake, type Mistake, mistakesIn, recordIn, strictly } from './mistakes.ts';
import { withDistinctNames } from './plan-folder.ts';
import {
  mistakesOfFunction,
  planEntry,
  type SharedConfig,
  sharedSchema,
  warningsOfFunction,
  withHeldPolicies,
} from './plan-function.ts';
import { configSchema } from './schema.ts';
import { mistakesOfStack } from './stack-mistakes.ts';
import { mistakesOfWakes } from './wakes.ts';

export interface Source {
  readonly baseDir: string;
  /** @default those for built-ins and for TypeScript files */
  readonly loaders?: readonly Loader[];
  locate?(path: Path, offset?: number): Omit<Problem, 'message'>;
}

interface Planning extends Source {
  readonly shared: SharedConfig;
  readonly mistakes: Mistake[];
  /** What is located in other files than the config. */
  readonly inFolders: Record<'problems' | 'warnings', Problem[]>;
}

/**
 * Checks a config and loads its policies. Each check works from the raw input, so that one mistake
 * does not hide another: the `InputError` lists them all.
 */
export function planDeployment(input: unknown, source: Source): Deployment {
  const { baseDir, locate } = source;
  const raw = recordIn(input);
  const mistakes = mistakesIn(configSchema, input);
  const shared = validParts(sharedSchema.shape, raw);
  const planning: Planning = {
    ...source,
    shared,
    mistakes,
    inFolders: { problems: [], warnings: [] },
  };
  const functions = Object.entries(recordIn(raw.functions)).flatMap(([entry, value]) =>
    planRawEntry(entry, recordIn(value), planning),
  );
  mistakes.push(
    ...functions.flatMap(mistakesOfFunction),
    ...nameClashes(functions),
    ...mistakesOfBundles(functions),
    ...mistakesOfWakes(functions),
    ...mistakesOfModes(raw, functions),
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
  const complete = functions.map((planned) => withHeldPolicies(deployment, planned));
  const doubts = [...planning.inFolders.warnings, ...doubtsOf(deployment).map(located)];
  const warnings = [
    ...new Set(complete.flatMap(warningsOfFunction)),
    ...doubts.map(describeProblem),
  ];
  return { ...deployment, functions: complete, warnings };
}

function planRawEntry(
  entry: string,
  raw: Record<string, unknown>,
  planning: Planning,
): PlannedFunction[] {
  const { baseDir, loaders, shared, mistakes } = planning;
  const config = validParts(functionSchema.shape, raw);
  if (raw.use !== undefined && config.use === undefined) return [];
  try {
    if (!loaders && config.use && isPolicyFolder(config.use, baseDir))
      return planFolder(entry, config.use, config, planning);
    const loaded = loadDefinition(config.use ?? entry, baseDir, loaders);
    const wrongParams = mistakesIn(strictly(loaded.definition.params), config.params ?? {}, [
      'functions',
      entry,
      'params',
    ]);
    mistakes.push(...wrongParams);
    return wrongParams.length > 0 ? [] : planEntry(entry, loaded, config, shared);
  } catch (error) {
    const message = error instanceof Error ? error.message : String(error);
    mistakes.push({ path: ['functions', entry, ...(config.use ? ['use'] : [])], message });
    return [];
  }
}

function planFolder(
  entry: string,
  use: string,
  config: FunctionConfig,
  { baseDir, shared, mistakes, inFolders }: Planning,
): PlannedFunction[] {
  const given = config.params ?? {};
  const wrongParams = mistakesIn(folderParams, given, ['functions', entry, 'params']);
  mistakes.push(...wrongParams);
  if (wrongParams.length > 0) return [];
  const ofEntry = (problem: Problem) =>
    problem.file ? problem : { message: `functions.${entry}: ${problem.message}` };
  try {
    const { parts, warnings, sources } = loadFolder(use, baseDir, folderParams.parse(given));
    inFolders.warnings.push(...warnings.map(ofEntry));
    // The params were for the loader, and all of a folder's policies are one bundle.
    const forPolicies = { ...config, params: undefined, bundle: config.bundle ?? entry };
    const functions = parts.flatMap(({ exported, ...recipe }) => {
      const loaded = { ...recipe, sources, definition: definitionFrom(exported, recipe) };
      return planEntry(entry, loaded, forPolicies, shared);
    });
    return withDistinctNames(functions);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    inFolders.problems.push(...error.problems.map(ofEntry));
    return [];
  }
}

/** Defaults stand in for wrong values, which have been reported already. */
function validParts<Shape extends z.ZodRawShape>(shape: Shape, raw: Record<string, unknown>) {
  const valid = Object.entries(shape).filter(
    ([key, schema]) => z.safeParse(schema, raw[key]).success,
  );
  return z.object(shape).parse(Object.fromEntries(valid.map(([key]) => [key, raw[key]])));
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
  return Object.entries(recordIn(raw.clusters)).flatMap(([name, cluster]) =>
    Object.keys(recordIn(recordIn(cluster).modes))
      .filter((key) => !known.includes(key))
      .map((key) => ({ path: ['clusters', name, 'modes', key], message })),
  );
}
