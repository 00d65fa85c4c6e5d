import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { isAbsolute, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { compileFunction, runInNewContext } from 'node:vm';
import { parseJson, stringifyJson } from '../../shared/json/codec.ts';
import { isRecord } from '../../shared/json/values.ts';
import type { Definition } from '../../shared/policy/define.ts';
import { type DefinitionExport, definitionOf } from '../../shared/policy/loaded.ts';
import { compile } from '../compiler/compile.ts';
import { builtInModules, builtInNames } from './built-ins.ts';
import type { Loader, Recipe } from './loader.ts';

/** A recipe, and what comes of it. Past this point nothing asks which loader it came from. */
export interface LoadedDefinition extends Recipe {
  readonly definition: Definition;
  readonly sources: readonly string[];
}

const builtIn: Loader = (use) => {
  const module = builtInModules().get(use);
  return module ? { module } : undefined;
};

const ownModule: Loader = (use, baseDir) => {
  if (!use.startsWith('.') && !isAbsolute(use)) return undefined;
  const module = resolve(baseDir, use);
  if (!existsSync(module)) throw new Error(`there is no file ${module}`);
  return { module };
};

/** Lambda gives a function no longer than this to load. */
export const LOAD_LIMIT_MS = 10_000;

/** Each module that has been run in this process, as stack traces name it. */
export const loadedModules = new Set<string>();

/** The first that gives a recipe is taken. */
export const LOADERS: readonly Loader[] = [builtIn, ownModule];

/** Loads what `use` names. It is synchronous because CDK constructors are. */
export function loadDefinition(use: string, baseDir: string, loaders = LOADERS): LoadedDefinition {
  const recipe = recipeFor(use, baseDir, loaders);
  const { exported, sources } = importNow(recipe.module);
  const definition: unknown = definitionFrom(exported as DefinitionExport, recipe, use);
  if (!isDefinition(definition)) {
    throw new Error(
      `${use} must \`export default\` the result of defineValidator, defineMutator or defineJob`,
    );
  }
  return { ...recipe, definition, sources: [...sources, ...(recipe.sources ?? [])] };
}

/** What a module's export makes of its recipe. */
export function definitionFrom(exported: DefinitionExport, recipe: Recipe, use = recipe.module) {
  const file = (name: string) => {
    const content = recipe.files?.get(name);
    if (!content) throw new Error(`${use} has no side file ${JSON.stringify(name)}`);
    return content;
  };
  // Through JSON, as the function will get it.
  return definitionOf(exported, { data: parseJson(stringifyJson(recipe.data)), file });
}

function recipeFor(use: string, baseDir: string, loaders: readonly Loader[]): Recipe {
  for (const loader of loaders) {
    const recipe = loader(use, baseDir);
    if (recipe) return recipe;
  }
  throw new Error(
    `${JSON.stringify(use)} is not a built-in; set \`use\` to a path that starts with ./ or to one of ${builtInNames().join(', ')}`,
  );
}

/** A TypeScript module's default export, and the files that went into it. */
function importNow(module: string): { exported: unknown; sources: string[] } {
  const { code, sources } = compile({
    entryPoints: [module],
    format: 'cjs',
    // Code from `compileFunction` cannot `import()`, which the AWS SDK does for Node's own modules.
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': JSON.stringify(pathToFileURL(module).href) },
  });
  const loaded: { exports: { default?: unknown } } = { exports: {} };
  const run = compileFunction(code, ['module', 'exports', 'require'], { filename: module });
  loadedModules.add(module);
  withinLoadLimit(() => run(loaded, loaded.exports, createRequire(module)));
  return { exported: loaded.exports.default, sources };
}

function withinLoadLimit(load: () => void): void {
  try {
    runInNewContext('load()', { load }, { timeout: LOAD_LIMIT_MS, displayErrors: false });
  } catch (error) {
    if (!isRecord(error) || error.code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    throw new Error(
      `it was still loading after ${LOAD_LIMIT_MS / 1000} s, which is Lambda's limit`,
    );
  }
}

function isDefinition(value: unknown): value is Definition {
  return isRecord(value) && ['validator', 'mutator', 'job', 'set'].includes(String(value.type));
}
