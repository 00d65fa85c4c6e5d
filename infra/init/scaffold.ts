import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { DEFAULT_CONFIG_FILE } from '../config/config-file.ts';
import { packagePath } from '../package-root.ts';
import { packageJsonFor } from './package-json.ts';

export interface Scaffolded {
  readonly file: string;
  readonly outcome: 'created' | 'updated' | 'kept';
}

const COPIED = [
  'policies/replica-limit.ts',
  'policies/replica-limit.test.ts',
  'manifests/web.yaml',
];

const ADDED_TO = ['package.json', '.gitignore'];
/** `.gatehouse/` holds the keys and tokens of `dev`. */
const IGNORED = ['node_modules/', 'cdk.out/', 'dist/', 'layers/', '.gatehouse/'];

const TSCONFIG = {
  compilerOptions: {
    target: 'es2023',
    module: 'preserve',
    types: ['node'],
    strict: true,
    allowImportingTsExtensions: true,
    skipLibCheck: true,
    noEmit: true,
  },
  include: ['policies'],
};

/** Writes a project's files into `dir`. It adds to two that may be there, and overwrites none. */
export function scaffold(dir: string, configName: string): Scaffolded[] {
  if (!/^\w[\w.-]*$/.test(configName)) {
    throw new Error(`--config is ${JSON.stringify(configName)}; give a plain file name`);
  }
  if (existsSync(join(dir, configName))) {
    throw new Error(`${join(dir, configName)} exists, so this is a project already`);
  }
  // First, so that a package.json that cannot be read stops everything.
  const packageJson = asJson(packageJsonFor(dir));
  const configFlag = configName === DEFAULT_CONFIG_FILE ? '' : ` --config ${configName}`;
  const files = {
    [configName]: template(DEFAULT_CONFIG_FILE),
    ...Object.fromEntries(COPIED.map((file) => [file, template(file)])),
    'cdk.json': asJson({
      app: `npx --no -- gatehouse synth${configFlag}`,
      versionReporting: false,
      context: createRequire(import.meta.url)('aws-cdk-lib/recommended-feature-flags.json'),
    }),
    'tsconfig.json': asJson(TSCONFIG),
    '.gitignore': gitignoreFor(dir),
    'package.json': packageJson,
  };
  return Object.entries(files).map(([name, content]) => {
    const file = join(dir, name);
    const exists = existsSync(file);
    if (exists && !ADDED_TO.includes(name)) return { file, outcome: 'kept' };
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content);
    return { file, outcome: exists ? 'updated' : 'created' };
  });
}

function gitignoreFor(dir: string): string {
  const file = join(dir, '.gitignore');
  const lines = existsSync(file) ? readFileSync(file, 'utf8').trimEnd().split(/\r?\n/) : [];
  return `${[...lines, ...IGNORED.filter((line) => !lines.includes(line))].join('\n')}\n`;
}

function template(file: string): string {
  return readFileSync(packagePath(`infra/init/template/${file}`), 'utf8');
}

function asJson(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}
