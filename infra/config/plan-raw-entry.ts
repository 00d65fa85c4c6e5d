import { folderParams } from '../engines/folder-params.ts';
import { isPolicyFolder } from '../loaders/is-folder.ts';
import { definitionFrom, type LoadedDefinition } from '../loaders/load.ts';
import type { loadFolder } from '../loaders/policy-folder.ts';
import { InputError, type Problem } from '../problems.ts';
import { type Mistake, mistakesIn, strictly, validParts } from '../yaml/mistakes.ts';
import { type PlanWith, withClusterParams } from './cluster-params.ts';
import type { PlannedFunction } from './deployment.ts';
import { type FunctionConfig, functionSchema } from './function-schema.ts';
import { checkParams } from './param-files.ts';
import { withDistinctNames } from './plan-folder.ts';
import { planEntry, type SharedConfig } from './plan-function.ts';

/** What the entries of one config share, and where their mistakes go. */
export interface Planning {
  readonly baseDir: string;
  readonly loadDefinition: (use: string) => LoadedDefinition;
  readonly loadFolder?: typeof loadFolder;
  readonly shared: SharedConfig;
  /** Unchecked. */
  readonly clusters: unknown;
  readonly mistakes: Mistake[];
  /** What is located in other files than the config. */
  readonly inFolders: Record<'problems' | 'warnings', Problem[]>;
}

/** The functions of an unchecked entry, or none if it has a mistake that keeps them from loading. */
export function planRawEntry(
  name: string,
  raw: Record<string, unknown>,
  planning: Planning,
): PlannedFunction[] {
  const { baseDir, loadFolder, clusters, mistakes } = planning;
  const config = validParts(functionSchema.shape, raw);
  const { use, params } = config;
  if (raw.use !== undefined && use === undefined) return [];
  try {
    const planWith =
      loadFolder && use && isPolicyFolder(use, baseDir)
        ? () => planFolder(name, use, config, { ...planning, loadFolder })
        : plannerOf(name, config, planning);
    const usual = planWith(params, ['functions', name, 'params']);
    if (usual.length === 0) return [];
    return withClusterParams(usual, { name, params, clusters }, planWith, mistakes);
  } catch (error) {
    const message = error instanceof Error ? error.message : String(error);
    mistakes.push({ path: ['functions', name, ...(use ? ['use'] : [])], message });
    return [];
  }
}

/** Loads what an entry uses once, however many clusters have params for it. */
function plannerOf(entry: string, config: FunctionConfig, planning: Planning): PlanWith {
  const { baseDir, loadDefinition, shared, mistakes } = planning;
  const loaded = loadDefinition(config.use ?? entry);
  return (params, base) => {
    const checked = checkParams(strictly(loaded.definition.params), params, { base, baseDir });
    mistakes.push(...checked.mistakes);
    if (checked.mistakes.length > 0) return [];
    const sources = [...loaded.sources, ...checked.files];
    return planEntry(entry, { ...loaded, sources }, { ...config, params: checked.params }, shared);
  };
}

function planFolder(
  entry: string,
  use: string,
  config: FunctionConfig,
  { baseDir, loadFolder, shared, mistakes, inFolders }: Required<Planning>,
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
