import { execFileSync } from 'node:child_process';
import { posix } from 'node:path';
import { packagePath } from '../../infra/package-root.ts';

/**
 * The rings of folders that import each other in the project at `dir`, each as the imports that
 * make it. A subfolder counts as a folder of its own. Rings may overlap, so fixing one can leave another.
 */
export function folderRings(dir) {
  const imports = importsBetweenFolders(dir);
  const rings = new Map();
  for (const folder of [...imports.keys()].sort()) {
    const ring = shortestRing(imports, folder);
    const key = ring?.toSorted().join();
    if (ring && !rings.has(key)) rings.set(key, ring);
  }
  return [...rings.values()].map((ring) =>
    ring.flatMap((folder, at) => imports.get(folder).get(ring[(at + 1) % ring.length])),
  );
}

/** Folder → imported folder → the imports. The compiler lists them all, also those of types. */
function importsBetweenFolders(dir) {
  const explained = execFileSync(
    packagePath('node_modules/.bin/tsc'),
    ['--listFilesOnly', '--explainFiles'],
    { cwd: dir, encoding: 'utf8', maxBuffer: Number.POSITIVE_INFINITY },
  );
  const imports = new Map();
  for (const entry of explained.split(/\n(?=\S)/)) {
    const [file] = entry.split('\n');
    if (file.includes('node_modules/')) continue;
    for (const [, importer] of entry.matchAll(/Imported via .* from file '([^']+)'/g)) {
      const [from, to] = [posix.dirname(importer), posix.dirname(file)];
      if (from === to) continue;
      const targets = imports.get(from) ?? new Map();
      targets.set(to, [...new Set(targets.get(to)).add(`${importer} imports ${file}`)]);
      imports.set(from, targets);
    }
  }
  return imports;
}

/** A breadth-first search: a Map's loop also visits what is added during it. */
function shortestRing(imports, start) {
  const paths = new Map([[start, [start]]]);
  for (const [folder, path] of paths) {
    for (const next of imports.get(folder)?.keys() ?? []) {
      if (next === start) return path;
      if (!paths.has(next)) paths.set(next, [...path, next]);
    }
  }
  return undefined;
}
