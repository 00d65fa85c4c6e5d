import { createRequire } from 'node:module';
import {
  type BuildFailure,
  type BuildOptions,
  type BuildResult,
  build,
  buildSync,
  type Metafile,
  type Plugin,
} from 'esbuild';
import { packagePath } from '../package-root.ts';

export interface Compiled {
  readonly code: string;
  /** The files that went into it, by their paths from the working directory. */
  readonly inputs: Metafile['inputs'];
}

const require = createRequire(import.meta.url);
const manifest: { exports: Record<string, string> } = require(packagePath('package.json'));
// The sources behind the compiled exports, so that an artifact holds one copy of each.
const OWN_EXPORTS = Object.fromEntries(
  Object.entries(manifest.exports).map(([subpath, file]) => [
    `gatehouse${subpath.slice(1)}`,
    packagePath(file.replace(/^\.\/lib\/(.*)\.js$/, '$1.ts')),
  ]),
);

/** Compiles TypeScript into one file. A policy can import `gatehouse` and `zod` from anywhere. */
export function compile(options: BuildOptions): Compiled {
  try {
    return compiledIn(buildSync(inOneFile(options)));
  } catch (error) {
    throw located(error);
  }
}

function inOneFile(options: BuildOptions): BuildOptions {
  return {
    ...options,
    bundle: true,
    write: false,
    metafile: true,
    platform: 'node',
    target: 'node20',
    logLevel: 'silent',
    absWorkingDir: process.cwd(),
    // The AWS SDK's CommonJS build cannot be tree-shaken.
    mainFields: ['module', 'main'],
    alias: { ...OWN_EXPORTS, ...options.alias },
    nodePaths: require.resolve.paths('zod') ?? [],
  };
}

function compiledIn({ outputFiles, metafile }: BuildResult): Compiled {
  return { code: outputFiles?.[0]?.text ?? '', inputs: metafile?.inputs ?? {} };
}

function located(error: unknown): unknown {
  // What is compiled from a text is generated, so its lines would tell the user nothing.
  const messages = (error as Partial<BuildFailure>).errors?.map(({ location, text }) =>
    location && location.file !== '<stdin>' ? `${location.file}:${location.line}: ${text}` : text,
  );
  return messages ? new Error(messages.join('; ')) : error;
}

// CommonJS inside an ES module. `require` hands over a built-in module as it is, where `import`
// evaluates all that it exports lazily: for `node:http`, a whole fetch implementation.
const MODULE_HEAD = [
  "import{createRequire as $createRequire}from'node:module';",
  'const $meta=import.meta,require=$createRequire($meta.url),module={exports:{}};',
].join('');
// Lambda freezes a process once it has loaded, so what a handler prepares has to be awaited here.
const MODULE_FOOT =
  'const $handler=module.exports.handler;await $handler?.prepare?.();export{$handler as handler};';

/** An ES module as Lambda loads it. */
export function compileForLambda(source: string): string {
  return compile(forLambda(source)).code;
}

/** The same code, from the files that `plugin` serves, and without holding up this thread. */
export async function compileForLambdaWith(plugin: Plugin, source: string): Promise<string> {
  try {
    return compiledIn(await build(inOneFile({ ...forLambda(source), plugins: [plugin] }))).code;
  } catch (error) {
    throw located(error);
  }
}

function forLambda(source: string): BuildOptions {
  return {
    stdin: { contents: source, resolveDir: packagePath('.'), loader: 'ts' },
    format: 'cjs',
    banner: { js: MODULE_HEAD },
    footer: { js: MODULE_FOOT },
    define: { 'import.meta': '$meta' },
    alias: {
      '@aws-sdk/credential-provider-node': packagePath('shared/lambda/role-credentials.ts'),
    },
    // Names stay, so that stack traces are readable. `keepNames` would do that at a cost on each call.
    minifySyntax: true,
    minifyWhitespace: true,
    // Node prints the line on which a process died.
    lineLimit: 500,
  };
}
