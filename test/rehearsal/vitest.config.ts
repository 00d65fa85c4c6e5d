import { defineConfig } from 'vitest/config';
import base from '../../vitest.config.ts';

export default defineConfig({
  resolve: base.resolve,
  test: {
    include: ['test/rehearsal/*.rehearsal.ts'],
    globalSetup: 'test/rehearsal/global-setup.ts',
    setupFiles: 'test/harness/setup.ts',
    // Each step builds on the last, and prints what it does.
    bail: 1,
    fileParallelism: false,
    disableConsoleIntercept: true,
    reporters: [['default', { summary: false }]],
    // Ceilings for a busy machine.
    testTimeout: 600_000,
    hookTimeout: 180_000,
    expect: { poll: { timeout: 90_000, interval: 500 } },
  },
});
