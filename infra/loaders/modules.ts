// Runs policies' TypeScript in this process.
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { compileFunction, createContext, runInContext } from 'node:vm';
import { isRecord } from '../../shared/json/values.ts';
import { type Compiled, compile } from '../compiler/compile.ts';
import { nameForStacks } from './stack-traces.ts';

/** Lambda gives a function no longer than this to load. */
export const LOAD_LIMIT_MS = 10_000;

interface Imported {
  readonly exported: unknown;
  /** The files that went into it, outside node_modules. */
  readonly sources: string[];
}

type Importer = (module: string) => Imported;

/**
 * Gives a module's default export. Nearly all that a policy compiles to is zod and Gatehouse, so
 * the `expected` modules are compiled at once. Each import still runs that code anew, and so
 * shares no state with another.
 */
export function moduleImporter(expected: readonly string[]): Importer {
  const modules = [...new Set(expected)].sort();
  const together = modules.length > 0 ? unlessBroken(() => importerOf(modules)) : undefined;
  return (module) =>
    (together && modules.includes(module) ? together : importerOf([module]))(module);
}

/** Compiled one by one, each broken module then gets its own error. */
function unlessBroken(attempt: () => Importer): Importer | undefined {
  try {
    return attempt();
  } catch {
    return undefined;
  }
}

function importerOf(modules: readonly string[]): Importer {
  const compiled = compileModules(modules);
  const filename = nameForStacks(compiled);
  const define = compileFunction(compiled.code, ['module', 'require', '$url'], { filename });
  function run(module: string): unknown {
    const loaded: { exports: Record<string, () => { default?: unknown }> } = { exports: {} };
    define(loaded, createRequire(module), pathToFileURL(module).href);
    return loaded.exports[module]?.().default;
  }
  return (module) => ({
    exported: withinLoadLimit(() => run(module)),
    sources: sourcesOf(module, compiled.inputs),
  });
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

/** esbuild adds these to the name of a file that is imported in more than one way. */
const ATTRIBUTES = / with \{ .* \}$/;

function sourcesOf(module: string, inputs: Compiled['inputs']): string[] {
  const importsOf = (input: string) => inputs[input]?.imports ?? [];
  const own = importsOf('<stdin>').filter(({ original, path }) => (original ?? path) === module);
  const reached = new Set(own.map(({ path }) => path));
  for (const input of reached) for (const { path } of importsOf(input)) reached.add(path);
  return [...reached]
    .filter((input) => input in inputs && !input.includes('node_modules/'))
    .map((input) => resolve(input.replace(ATTRIBUTES, '')));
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
