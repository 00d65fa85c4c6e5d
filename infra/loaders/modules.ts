// Runs policies' TypeScript in this process.
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { compileFunction, createContext, runInContext } from 'node:vm';
import { isRecord } from '../../shared/json/values.ts';
import { type Compiled, compile } from '../compiler/compile.ts';

/** Lambda gives a function no longer than this to load. */
export const LOAD_LIMIT_MS = 10_000;

/** Each module that has been run in this process, as stack traces name it. */
export const loadedModules = new Set<string>();

interface Imported {
  readonly exported: unknown;
  /** The files that went into it, outside node_modules. */
  readonly sources: string[];
}

/**
 * Gives a module's default export. Nearly all that a policy compiles to is zod and Gatehouse, so
 * the `expected` modules are compiled at once. Each import still runs that code anew, and so
 * shares no state with another.
 */
export function moduleImporter(expected: readonly string[]): (module: string) => Imported {
  const modules = [...new Set(expected)].sort();
  const together = modules.length > 1 ? unlessBroken(() => compileModules(modules)) : undefined;
  const importers = new Map<string, () => Imported>();
  return (module) => {
    const compiled = () =>
      together && modules.includes(module) ? together : compileModules([module]);
    const importer = importers.get(module) ?? importerOf(module, compiled());
    importers.set(module, importer);
    return importer();
  };
}

/** Compiled one by one, each broken module then gets its own error. */
function unlessBroken(attempt: () => Compiled): Compiled | undefined {
  try {
    return attempt();
  } catch {
    return undefined;
  }
}

/** The code exports a function for each module, which runs that one alone. */
function compileModules(modules: readonly string[]): Compiled {
  const paths = modules.map((module) => JSON.stringify(module));
  const members = paths.map((path) => `${path}: () => require(${path})`);
  return compile({
    // Strict, as an artifact is.
    stdin: { contents: `'use strict'; module.exports = { ${members} };`, resolveDir: '/' },
    format: 'cjs',
    // Code from `compileFunction` cannot `import()`, which the AWS SDK does for Node's own modules.
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': '$url' },
  });
}

function sourcesOf(module: string, inputs: Compiled['inputs']): string[] {
  const importsOf = (input: string) => inputs[input]?.imports ?? [];
  const own = importsOf('<stdin>').filter(({ original, path }) => (original ?? path) === module);
  const reached = new Set(own.map(({ path }) => path));
  for (const input of reached) for (const { path } of importsOf(input)) reached.add(path);
  return [...reached]
    .filter((input) => input in inputs && !input.includes('node_modules/'))
    .map((input) => resolve(input));
}

function importerOf(module: string, { code, inputs }: Compiled): () => Imported {
  const sources = sourcesOf(module, inputs);
  const define = compileFunction(code, ['module', 'require', '$url'], { filename: module });
  loadedModules.add(module);
  function run(): unknown {
    const loaded: { exports: Record<string, () => { default?: unknown }> } = { exports: {} };
    define(loaded, createRequire(module), pathToFileURL(module).href);
    return loaded.exports[module]?.().default;
  }
  return () => ({ exported: withinLoadLimit(run), sources });
}

/** Only code that is called from a context can be given a time limit. */
const timed = createContext();

function withinLoadLimit(load: () => unknown): unknown {
  try {
    return runInContext('load()', Object.assign(timed, { load }), {
      timeout: LOAD_LIMIT_MS,
      displayErrors: false,
    });
  } catch (error) {
    if (!isRecord(error) || error.code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    throw new Error(
      `it was still loading after ${LOAD_LIMIT_MS / 1000} s, which is Lambda's limit`,
    );
  }
}
