import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { packagePath } from '../package-root.ts';

/**
 * The module of each built-in, by its name. A folder of functions/ with an `index.ts` is one
 * built-in, named as the folder is. A folder without one offers each of its own TypeScript files
 * as `<folder>-<file>`, and keeps the code that they share in subfolders.
 */
export function builtInModules(root = packagePath('functions')): Map<string, string> {
  const folders = readdirSync(root, { withFileTypes: true }).filter((entry) => entry.isDirectory());
  return new Map(folders.flatMap(({ name }) => offeredBy(join(root, name))));
}

export function builtInNames(): string[] {
  return [...builtInModules().keys()];
}

function offeredBy(dir: string): [name: string, module: string][] {
  const files = readdirSync(dir).filter((file) => file.endsWith('.ts'));
  if (files.includes('index.ts')) return [[basename(dir), join(dir, 'index.ts')]];
  return files.map((file) => [`${basename(dir)}-${basename(file, '.ts')}`, join(dir, file)]);
}
