// The last step of compiling the package. Node spends longer on finding and linking a few hundred
// small modules than `check` spends on a file, so the CLI in lib/ is joined into a few large ones.
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { build, type Plugin } from 'esbuild';
import { packagePath } from '../package-root.ts';

/** What every command imports. Not zod, which has to be the one that the user's policies have. */
const JOINED = ['commander', 'yaml'];

const require = createRequire(import.meta.url);
const { dependencies, peerDependencies } = require(packagePath('package.json'));
const outdir = packagePath('lib/infra/cli');

/** To `import` a CommonJS package, Node first starts a parser in Wasm and scans it for exports. */
const requireEsbuild: Plugin = {
  name: 'require-esbuild',
  setup({ onResolve, onLoad }) {
    const namespace = 'required';
    onResolve({ filter: /^esbuild$/, namespace: 'file' }, ({ path }) => ({ path, namespace }));
    onLoad({ filter: /^/, namespace }, () => ({ contents: "module.exports = require('esbuild')" }));
  },
};

rmSync(join(outdir, 'chunks'), { recursive: true, force: true });
await build({
  entryPoints: [packagePath('infra/cli/main.ts')],
  outdir,
  chunkNames: 'chunks/[name]-[hash]',
  bundle: true,
  // Each command, and whatever else is imported late, stays apart.
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  external: Object.keys({ ...dependencies, ...peerDependencies }).filter(
    (name) => !JOINED.includes(name),
  ),
  // The joined packages are CommonJS, and require Node's own modules.
  banner: {
    js: "import { createRequire as $from } from 'node:module'; const require = $from(import.meta.url);",
  },
  plugins: [requireEsbuild],
  logLevel: 'error',
});

const licences = JOINED.map((name) => {
  const file = require.resolve
    .paths(name)
    ?.map((dir) => join(dir, name, 'LICENSE'))
    .find(existsSync);
  if (!file) throw new Error(`${name} has no LICENSE to go with its code`);
  return `${name}\n\n${readFileSync(file, 'utf8')}`;
});
writeFileSync(join(outdir, 'chunks/LICENSES.txt'), licences.join('\n'));
