import { existsSync } from 'node:fs';
import { isAbsolute, resolve } from 'node:path';
import { parseJson, stringifyJson } from '../../shared/json/codec.ts';
import { isRecord } from '../../shared/json/values.ts';
import type { Definition } from '../../shared/policy/define.ts';
import { type DefinitionExport, definitionOf } from '../../shared/policy/loaded.ts';
import { builtInModules, builtInNames } from './built-ins.ts';
import { isPolicyFolder } from './is-folder.ts';
import type { Loader, Recipe } from './loader.ts';
import { moduleImporter } from './modules.ts';

/** A recipe, and what comes of it. Past this point nothing asks which loader it came from. */
export interface LoadedDefinition extends Recipe {
  readonly definition: Definition;
  readonly sources: readonly string[];
}

let builtIns: Map<string, string> | undefined;

const builtIn: Loader = (use) => {
  builtIns ??= builtInModules();
  const module = builtIns.get(use);
  return module ? { module } : undefined;
};

const ownModule: Loader = (use, baseDir) => {
  if (!use.startsWith('.') && !isAbsolute(use)) return undefined;
  const module = resolve(baseDir, use);
  if (!existsSync(module)) throw new Error(`there is no file ${module}`);
  return { module };
};

/** The first that gives a recipe is taken. */
export const LOADERS: readonly Loader[] = [ownModule, builtIn];

/** Loads what `use` names. It is synchronous because CDK constructors are. */
export function loadDefinition(use: string, baseDir: string): LoadedDefinition {
  return definitionLoader([use], baseDir)(use);
}

/** The same for each of a config's `uses`, whose modules are compiled together. */
export function definitionLoader(uses: readonly string[], baseDir: string, loaders = LOADERS) {
  const importNow = moduleImporter(uses.flatMap((use) => modulesOf(use, baseDir)));
  return (use: string): LoadedDefinition => {
    const recipe = recipeFor(use, baseDir, loaders);
    const { exported, sources } = importNow(recipe.module);
    const definition: unknown = definitionFrom(exported as DefinitionExport, recipe, use);
    if (!isDefinition(definition)) {
      throw new Error(
        `${use} must \`export default\` the result of defineValidator, defineMutator or defineJob`,
      );
    }
    return { ...recipe, definition, sources: [...sources, ...(recipe.sources ?? [])] };
  };
}

function modulesOf(use: string, baseDir: string): string[] {
  try {
    return isPolicyFolder(use, baseDir) ? [] : [recipeFor(use, baseDir, LOADERS).module];
  } catch {
    // It is reported when that entry is loaded.
    return [];
  }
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

function isDefinition(value: unknown): value is Definition {
  return isRecord(value) && ['validator', 'mutator', 'job', 'set'].includes(String(value.type));
}
