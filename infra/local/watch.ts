import { statSync } from 'node:fs';
import { dirname, sep } from 'node:path';
import { watch } from 'chokidar';
import { MANIFEST_NAME } from '../files/walk.ts';

const SETTLE_MS = 100;

const isFolder = (path: string) => statSync(path, { throwIfNoEntry: false })?.isDirectory();

/**
 * Calls `rebuild` after a change beside any of `files()`, never twice at once. Whole folders are
 * watched, because the file that mends a broken build may be one that does not exist yet. One
 * of `files()` that is itself a folder holds policies, and any YAML below it counts.
 */
export async function watchSources(
  files: () => readonly string[],
  ignoredDir: string,
  rebuild: () => Promise<void>,
): Promise<() => Promise<void>> {
  const folders = () => [
    ...new Set(files().map((file) => (isFolder(file) ? file : dirname(file)))),
  ];
  const watcher = watch(folders(), { ignoreInitial: true, depth: 0 });
  let timer: NodeJS.Timeout | undefined;
  let queue = Promise.resolve();
  watcher.on('all', (event, path) => {
    const isCode = /\.[cm]?[jt]s$/.test(path) && !path.startsWith(ignoredDir);
    const isInPolicyFolder = () =>
      !path.startsWith(ignoredDir) &&
      (event === 'addDir' || MANIFEST_NAME.test(path)) &&
      files().some((folder) => path.startsWith(folder + sep));
    if (!isCode && !files().includes(path) && !isInPolicyFolder()) return;
    clearTimeout(timer);
    timer = setTimeout(() => {
      queue = queue.then(rebuild).then(() => void watcher.add(folders()));
    }, SETTLE_MS);
  });
  await new Promise<void>((ready) => watcher.once('ready', ready));
  return async () => {
    clearTimeout(timer);
    await queue;
    await watcher.close();
  };
}
