import { type Dirent, existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import type { Readable } from 'node:stream';
import { excludingGlob } from '../files/exclude.ts';
import { LEFT_OUT_FOLDER, MANIFEST_NAME } from '../files/walk.ts';
import { InputError, type Problem, STANDARD_INPUT } from '../problems.ts';
import type { PassedOver } from '../report/format.ts';
import { readStream, readText } from '../yaml/read.ts';

export interface Source {
  readonly file: string;
  readonly text: string;
  /** It was found in a folder, so it may well be something other than a manifest. */
  readonly found: boolean;
}

export interface Sources {
  readonly sources: Source[];
  readonly problems: Problem[];
  readonly passedOver: PassedOver[];
}

const MAX_SOURCE_BYTES = 100_000_000;

/** Reads files, the manifest files under folders and, for `-`, standard input. Each is read once. */
export async function readSources(
  paths: readonly string[],
  input: Readable,
  exclude: readonly string[] = [],
): Promise<Sources> {
  const result: Sources = { sources: [], problems: [], passedOver: [] };
  const seen = new Set<string>();
  const named = new Set(paths.map((path) => resolve(path)));
  const linkedFolders: string[] = [];
  const readFolders = new Set<string>();

  async function attempt(file: string, read: () => Promise<unknown>) {
    await read().catch((error: Error) => {
      const unread = [{ file, message: `cannot be read: ${error.message}` }];
      result.problems.push(...(error instanceof InputError ? error.problems : unread));
    });
  }

  async function visit(path: string, root: string) {
    const absolute = resolve(path);
    if (seen.has(absolute)) return;
    seen.add(absolute);
    const glob = excludingGlob(exclude, path, root);
    if (glob)
      return void result.passedOver.push({
        file: path,
        reason: `it matches --exclude ${glob}`,
        excluded: true,
      });
    if (!statSync(path).isDirectory()) {
      const text = readText(path, MAX_SOURCE_BYTES);
      return void result.sources.push({ file: path, text, found: !named.has(absolute) });
    }
    readFolders.add(realpathSync(path));
    const entries = readdirSync(path, { withFileTypes: true });
    for (const entry of entries.sort((left, right) => (left.name < right.name ? -1 : 1))) {
      const child = join(path, entry.name);
      await attempt(child, () => visitEntry(entry, child, root));
    }
  }

  async function visitEntry(entry: Dirent, file: string, root: string) {
    // No link is followed, so that no walk can go in circles.
    const isLinked = entry.isSymbolicLink() && existsSync(file) && statSync(file).isDirectory();
    if (!isLinked && !entry.isDirectory())
      return MANIFEST_NAME.test(entry.name) && visit(file, root);
    if (named.has(resolve(file)) || excludingGlob(exclude, file, root)) return visit(file, root);
    const leftOut = whyLeftOut(file);
    if (leftOut) return result.passedOver.push(leftOut);
    return isLinked ? linkedFolders.push(file) : visit(file, root);
  }

  async function readInput() {
    const text = await readStream(input, MAX_SOURCE_BYTES);
    result.sources.push({ file: STANDARD_INPUT, text, found: false });
  }

  for (const path of new Set(paths)) {
    if (path === '-') await attempt(STANDARD_INPUT, readInput);
    else await attempt(path, () => visit(path, path));
  }
  for (const file of linkedFolders.filter((link) => !readFolders.has(realpathSync(link)))) {
    const reason = 'name this link to a folder to have it followed';
    result.passedOver.push({ file, reason, unjudged: true });
  }
  return result;
}

function whyLeftOut(folder: string): PassedOver | undefined {
  const name = basename(folder);
  if (LEFT_OUT_FOLDER.test(name))
    return { file: folder, reason: 'name this folder to have it read' };
  // A chart's templates are not YAML until they are rendered.
  if (name !== 'templates' || !existsSync(join(folder, '../Chart.yaml'))) return undefined;
  return { file: folder, reason: 'pipe `helm template` into `check -`', unjudged: true };
}
