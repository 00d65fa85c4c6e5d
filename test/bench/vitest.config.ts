import { defineConfig } from 'vitest/config';
import base, { common } from '../../vitest.config.ts';

/** Benchmarks and the long checks that no tier holds. They run one at a time, and share no builds. */
export default defineConfig({
  resolve: base.resolve,
  test: {
    ...common,
    include: ['test/**/*.{bench,optional}.ts'],
    globalSetup: ['test/harness/global-setup.ts', 'test/harness/find-parts.ts'],
    maxWorkers: 1,
    testTimeout: 900_000,
  },
});
