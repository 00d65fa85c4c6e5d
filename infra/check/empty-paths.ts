import { dirname, resolve } from 'node:path';
import { STANDARD_INPUT } from '../problems.ts';
import type { ReportEntry } from '../report/format.ts';

/** Otherwise a wrong path, or a renderer that failed further up the pipe, would pass. */
export async function* withEmptyPathsNamed(
  entries: AsyncIterable<ReportEntry>,
  paths: readonly string[],
): AsyncGenerator<ReportEntry> {
  const accounted = new Set<string>();
  let isEmpty = true;
  for await (const entry of entries) {
    yield entry;
    const isContent = !('reason' in entry);
    if (isContent) isEmpty = false;
    // A file that was left out on purpose is no surprise, and one that was not judged is named.
    const isNamed = 'reason' in entry && (entry.unjudged || entry.excluded);
    if (entry.file && (isContent || isNamed)) addWithFolders(accounted, resolve(entry.file));
  }
  if (isEmpty) return yield { message: 'the input holds no manifests' };
  for (const file of new Set(paths.map((path) => (path === '-' ? STANDARD_INPUT : path)))) {
    if (!accounted.has(resolve(file)))
      yield { file, reason: 'it holds no manifests', unjudged: true };
  }
}

function addWithFolders(paths: Set<string>, file: string): void {
  for (let path = file; !paths.has(path); path = dirname(path)) paths.add(path);
}
