import { existsSync, readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Loader, Plugin } from 'esbuild';

/** An import's `with { type }` outranks the file's ending, but esbuild leaves that to a plugin. */
const LOADER_OF_TYPE: Record<string, Loader> = { json: 'json', text: 'text', bytes: 'binary' };
/** What an import may leave off a file's path, or write otherwise. */
const ENDING = /([\\/]index)?(\.([cm]?[jt]sx?|json))?(\?.*)?$/;

/** Has a later build read these files as they are now, even if they are edited or deleted by then. */
export function snapshotOf(files: readonly string[]): Plugin {
  const kept = [...new Set(files)].filter((file) =>
    statSync(file, { throwIfNoEntry: false })?.isFile(),
  );
  const contents = new Map(kept.map((file) => [file, readFileSync(file)]));
  return {
    name: 'snapshot',
    setup({ onLoad, onResolve }) {
      onLoad({ filter: /^/ }, ({ path, with: { type = '' } }) => {
        const loader = LOADER_OF_TYPE[type] ?? 'default';
        return contents.has(path) ? { contents: contents.get(path), loader } : undefined;
      });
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
