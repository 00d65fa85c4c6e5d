/** A module that defines policies, and all that it is to be given, at synth and in its function. */
export interface Recipe {
  /** A TypeScript file whose default export is a `DefinitionExport`. */
  readonly module: string;
  /** Plain JSON. */
  readonly data?: unknown;
  /** Side files, by name. They go into the artifact of each function that holds the module. */
  readonly files?: ReadonlyMap<string, Uint8Array>;
  /** The user's files that it was made from, for `dev` to watch. */
  readonly sources?: readonly string[];
}

/**
 * Turns what `use` names into a recipe, or gives `undefined` if that is not its kind of file. It
 * runs on the operator's machine, and throws for anything in the files that it cannot honour.
 */
export type Loader = (use: string, baseDir: string) => Recipe | undefined;
