import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';
import tsconfig from './tsconfig.json' with { type: 'json' };

const pathOf = (file) => fileURLToPath(new URL(file, import.meta.url));

// `gatehouse` and its subpaths mean the sources here, and not what was last compiled.
const alias = Object.entries(tsconfig.compilerOptions.paths).map(([name, [source]]) => ({
  find: new RegExp(`^${name}$`),
  replacement: pathOf(source),
}));

export const common = {
  setupFiles: 'test/harness/setup.ts',
  // Ceilings for a busy machine. No test asserts a speed.
  testTimeout: 120_000,
  hookTimeout: 180_000,
  expect: { poll: { timeout: 60_000, interval: 200 } },
};

const globalSetup = 'test/harness/find-parts.ts';

/** A file belongs to the first tier that includes it, and the last includes every file. */
const TIERS = [
  { name: 'main', include: ['test/**/*.main.test.ts', 'test/e2e/assembly.test.ts'], globalSetup },
  // Each file's process is capped in time and memory, so it needs one to itself.
  { name: 'fuzz', include: ['test/fuzz/**/*.test.ts'], isolate: true },
  {
    name: 'integration',
    include: [
      '{test,examples}/**/*.integration.test.ts',
      'test/{e2e,soak,infra/aws,infra/layer}/**/*.test.ts',
    ],
    globalSetup,
  },
  { name: 'unit', include: ['{test,examples}/**/*.test.ts'] },
];

export default defineConfig({
  resolve: { alias },
  test: {
    globalSetup: ['test/harness/global-setup.ts', 'test/harness/builds/global-setup.ts'],
    maxWorkers: 2,
    projects: TIERS.map((tier, at) => ({
      resolve: {
        alias: [
          ...alias,
          { find: /^esbuild$/, replacement: pathOf('test/harness/builds/esbuild.ts') },
        ],
      },
      test: {
        ...common,
        // Loading the CDK, the SDKs and the sources again would cost more than most files' tests.
        isolate: false,
        // The Go programs, from the API server to esbuild, then spend less on collecting garbage.
        env: { GOGC: '400' },
        exclude: ['**/node_modules/**', ...TIERS.slice(0, at).flatMap(({ include }) => include)],
        ...tier,
      },
    })),
  },
});
