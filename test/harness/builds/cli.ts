// Builds the CLI into the folder that is named. Started from its sources, it would spend a second or
// two on loading a thousand modules. test/package runs the CLI as it is published.
import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { packagePath } from '../../../infra/package-root.ts';

const [outdir] = process.argv.slice(2);

/** Each source goes on finding files from where it lies in the checkout. */
const ownUrls = {
  name: 'own-urls',
  setup({ onLoad }) {
    onLoad({ filter: /\.ts$/ }, ({ path }) => ({
      loader: 'ts',
      // Only as an argument: the compiler's source also has these words in strings.
      contents: readFileSync(path, 'utf8').replace(
        /\bimport\.meta\.url(?=\))/g,
        JSON.stringify(pathToFileURL(path).href),
      ),
    }));
  },
};

await build({
  entryPoints: [packagePath('infra/cli/main.ts')],
  outdir,
  outExtension: { '.js': '.mjs' },
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  mainFields: ['module', 'main'],
  // These read files of their own.
  external: ['aws-cdk-lib', 'constructs', 'tsx'],
  alias: { esbuild: packagePath('test/harness/builds/esbuild.ts') },
  banner: {
    js: "import { createRequire as $from } from 'node:module'; const require = $from(import.meta.url);",
  },
  plugins: [ownUrls],
  logLevel: 'error',
});
symlinkSync(packagePath('node_modules'), join(outdir, 'node_modules'));
