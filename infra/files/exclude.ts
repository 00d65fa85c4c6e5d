import { matchesGlob, normalize, relative, sep } from 'node:path';

export function excludingGlob(
  globs: readonly string[],
  path: string,
  root: string,
): string | undefined {
  return globs.find((glob) => isExcluded(path, root, glob));
}

/**
 * A glob without a slash is about a name. Any other is about a path, as reports give it, from the
 * working directory or from the folder that was named. What matches a folder matches all inside it.
 */
function isExcluded(path: string, root: string, written: string): boolean {
  const glob = normalize(written).replace(/[\\/]+$/, '');
  const forms = [normalize(path), relative('.', path), relative(root, path)];
  if (!glob.includes(sep)) {
    const names = (relative(root, path) || relative('.', path)).split(sep);
    return names.some((name) => matchesGlob(name, glob));
  }
  // So that `vendor/**` leaves out that folder at once, and not each thing in it.
  const folder = glob.replace(/[\\/]\*\*$/, '');
  return forms.some((form) => matchesGlob(form, folder) || matchesGlob(form, `${folder}/**`));
}
