import { existsSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Plugin } from 'esbuild';

const COMPILED_FILE = /\.([cm]?[jt]sx?|json|txt)$/;
/** What an import may leave off a file's path, or write otherwise. */
const ENDING = /([\\/]index)?(\.([cm]?[jt]sx?|json))?(\?.*)?$/;

/** Has a later build read these files as they are now, even if they are edited or deleted by then. */
export function snapshotOf(files: readonly string[]): Plugin {
  const kept = [...new Set(files)].filter((file) => COMPILED_FILE.test(file) && existsSync(file));
  const contents = new Map(kept.map((file) => [file, readFileSync(file)]));
  return {
    name: 'snapshot',
    setup({ onLoad, onResolve }) {
      onLoad({ filter: COMPILED_FILE }, ({ path }) =>
        contents.has(path) ? { contents: contents.get(path), loader: 'default' } : undefined,
      );
      const deleted = kept.filter((file) => !existsSync(file));
      if (deleted.length === 0) return;
      onResolve({ filter: /^[./]/ }, ({ path, resolveDir }) => {
        const wanted = resolve(resolveDir, path).replace(ENDING, '');
        const file = deleted.find((one) => one.replace(ENDING, '') === wanted);
        return file ? { path: file, suffix: /\?.*/.exec(path)?.[0] } : undefined;
      });
    },
  };
}
