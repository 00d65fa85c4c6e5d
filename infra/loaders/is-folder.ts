import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { isAbsolute, join, resolve } from 'node:path';
import { MANIFEST_NAME } from '../files/walk.ts';

/** Whether `use` names YAML. A folder that can be imported is a TypeScript policy. */
export function isPolicyFolder(use: string, baseDir: string): boolean {
  if (!use.startsWith('.') && !isAbsolute(use)) return false;
  const path = resolve(baseDir, use);
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return stats !== undefined && MANIFEST_NAME.test(path);
  const manifest = join(path, 'package.json');
  const isPackage = existsSync(manifest) && /"(main|module)"/.test(readFileSync(manifest, 'utf8'));
  return !isPackage && !readdirSync(path).some((name) => /^index\.[jt]sx?$/.test(name));
}
