import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { isAbsolute, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { compileFunction } from 'node:vm';
import { isRecord } from '../../shared/json/values.ts';
import type { Definition } from '../../shared/policy/define.ts';
import { compile } from '../compiler/compile.ts';
import { builtInModules, builtInNames } from './built-ins.ts';

export interface LoadedDefinition {
  readonly definition: Definition;
  readonly module: string;
  /** The module and what it imports, for `dev` to watch. */
  readonly sources: readonly string[];
}

/** Loads what `use` names. It is synchronous because CDK constructors are. */
export function loadDefinition(use: string, baseDir: string): LoadedDefinition {
  const module = locate(use, baseDir);
  const { code, sources } = compile({
    entryPoints: [module],
    format: 'cjs',
    define: { 'import.meta.url': JSON.stringify(pathToFileURL(module).href) },
  });
  const loaded: { exports: { default?: unknown } } = { exports: {} };
  const run = compileFunction(code, ['module', 'exports', 'require'], { filename: module });
  run(loaded, loaded.exports, createRequire(module));
  const definition = loaded.exports.default;
  if (!isDefinition(definition)) {
    throw new Error(
      `${use} must \`export default\` the result of defineValidator, defineMutator or defineJob`,
    );
  }
  return { definition, module, sources };
}

function locate(use: string, baseDir: string): string {
  if (use.startsWith('.') || isAbsolute(use)) {
    const module = resolve(baseDir, use);
    if (!existsSync(module)) throw new Error(`there is no file ${module}`);
    return module;
  }
  const builtIn = builtInModules().get(use);
  if (builtIn) return builtIn;
  throw new Error(
    `${JSON.stringify(use)} is not a built-in; set \`use\` to a path that starts with ./ or to one of ${builtInNames().join(', ')}`,
  );
}

function isDefinition(value: unknown): value is Definition {
  return isRecord(value) && ['validator', 'mutator', 'job', 'set'].includes(String(value.type));
}
