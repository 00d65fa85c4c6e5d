import { delimiter, dirname } from 'node:path';
import { findOrInstall, PARTS } from './install-parts.ts';

/** `npm test` is what a newcomer runs, so it asks for one download and no more. */
const MAIN_PARTS = ['kubernetes', 'controllers'];

/** Finds or installs the real programs of a tier, before the first of its files. */
export default function setup({ name: tier, provide }) {
  const sought = tier === 'main' ? MAIN_PARTS : Object.keys(PARTS);
  provide('soughtParts', sought);
  const found = sought.map((name) => ({
    name,
    part: PARTS[name],
    paths: findOrInstall(PARTS[name]),
  }));
  const missing = found.filter(({ paths }) => !paths);
  const advice = missing
    .map(({ part: { programs, conda } }) => {
      const otherwise = conda
        ? ', or install micromamba and the tests will fetch it from conda-forge'
        : '';
      return `- ${programs.join(', ')}: put on the PATH or in $KUBEBUILDER_ASSETS${otherwise}`;
    })
    .join('\n');
  if (missing.length > 0 && process.env.CI)
    throw new Error(`CI needs every real part. Missing:\n${advice}`);

  const programs = Object.assign({}, ...found.map(({ paths }) => paths));
  provide('programs', programs);
  // Functions look for their checkers on the PATH, and the loader for Rego's compiler.
  const checkers = [programs.haproxy, programs.nginx, programs.opa].filter(Boolean);
  process.env.PATH = [process.env.PATH, ...checkers.map((path) => dirname(path))].join(delimiter);
  provide(
    'missingParts',
    missing.map(({ name }) => name),
  );
  return () => {
    if (missing.length > 0)
      console.warn(`\nLeft out: the tests that need these programs.\n${advice}\n`);
  };
}
