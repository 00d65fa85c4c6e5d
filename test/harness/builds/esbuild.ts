// Stands in front of esbuild, so that a run builds the same code once, whichever process asks.
// It has only what the product imports from esbuild.
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import { packagePath } from '../../../infra/package-root.ts';

const CHECKOUT = packagePath('./');
const esbuild = () => createRequire(import.meta.url)('esbuild');

export const build = (options) => esbuild().build(options);

export function buildSync(options) {
  const dir = process.env.GATEHOUSE_TEST_BUILDS;
  if (!dir || options.write !== false || !options.metafile) return esbuild().buildSync(options);
  const file = join(dir, createHash('sha256').update(JSON.stringify(options)).digest('hex'));
  if (existsSync(file)) return JSON.parse(readFileSync(file, 'utf8'));

  const { outputFiles, metafile } = esbuild().buildSync(options);
  const result = { outputFiles: outputFiles.map(({ path, text }) => ({ path, text })), metafile };
  // The checkout stays as it is during a run, but a test may rewrite the files that it made.
  const isInCheckout = (input) =>
    input.startsWith('<') || resolve(options.absWorkingDir, input).startsWith(CHECKOUT);
  if (Object.keys(metafile.inputs).every(isInCheckout)) {
    writeFileSync(`${file}.${process.pid}`, JSON.stringify(result));
    renameSync(`${file}.${process.pid}`, file);
  }
  return result;
}
