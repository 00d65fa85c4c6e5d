import { readdirSync, realpathSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { excludingGlob } from './exclude.ts';

export const MANIFEST_NAME = /\.(ya?ml|json)$/i;
/** Of a folder that is passed over unless it is named. */
export const LEFT_OUT_FOLDER = /^(\..*|node_modules|cdk\.out)$/;

export interface WalkOptions {
  readonly exclude?: readonly string[];
  /** @default LEFT_OUT_FOLDER */
  readonly leftOut?: RegExp;
}

/** The files that are named, and the YAML and JSON below the folders. Links are followed, once. */
export function manifestFilesUnder(
  paths: readonly string[],
  { exclude = [], leftOut = LEFT_OUT_FOLDER }: WalkOptions = {},
): string[] {
  const seen = new Set<string>();
  function visit(path: string, root: string): string[] {
    const isNamed = path === root;
    if (!isNamed && excludingGlob(exclude, path, root)) return [];
    const isFolder = statSync(path, { throwIfNoEntry: false })?.isDirectory();
    const isWanted = isFolder ? !leftOut.test(basename(path)) : MANIFEST_NAME.test(path);
    if (!isNamed && !isWanted) return [];
    // What does not exist is for its reader to report.
    const real = isFolder === undefined ? path : realpathSync(path);
    if (seen.has(real)) return [];
    seen.add(real);
    if (!isFolder) return [path];
    return readdirSync(path)
      .sort()
      .flatMap((name) => visit(join(path, name), root));
  }
  return paths.flatMap((path) => visit(path, path));
}
