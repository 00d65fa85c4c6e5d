import * as z from 'zod/mini';
import { type Definition, defineSet, type Policy, type ScheduledJob } from './define.ts';

/** What a loader made of the user's files at synth. A function's artifact carries it. */
export interface LoadedInput<Data = unknown> {
  /** Plain JSON. */
  readonly data: Data;
  /** One of the loader's side files, such as compiled Wasm or a key. */
  file(name: string): Uint8Array;
}

/**
 * The default export of a module that defines policies. One that runs another language's files
 * exports a function, so that even the members of its set can follow from them.
 */
export type DefinitionExport = Definition | ((input: LoadedInput) => Definition);

export function definitionOf(exported: DefinitionExport, input: LoadedInput): Definition {
  return typeof exported === 'function' ? exported(input) : exported;
}

/** What a definition stands for: each member of a set, by its key, or else itself. */
export function membersOf(
  definition: Definition,
  params?: unknown,
): Map<string | undefined, Policy | ScheduledJob> {
  if (definition.type !== 'set') return new Map([[undefined, definition]]);
  if (!definition.choose) return new Map(Object.entries(definition.members));
  const chosen = Object.entries(definition.choose(z.parse(definition.params, params ?? {})));
  return new Map(chosen.map(([key, member]) => [chosen.length > 1 ? key : undefined, member]));
}

/**
 * What an engine's module makes of its data. A policy's key tells it from the others of the folder
 * and stays the same from one deployment to the next, as `<kind>/<name>` does. A job's key ends its
 * function's name. Each policy declares its `origin`.
 */
export function engineSet(members: Iterable<readonly [string, Policy | ScheduledJob]>): Definition {
  return defineSet({ params: z.unknown(), members: Object.fromEntries(members) });
}
