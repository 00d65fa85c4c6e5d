import fc from 'fast-check';
import { afterAll, expect, vi } from 'vitest';
import { capTimeAndMemory } from '../fuzz/caps.ts';

fc.configureGlobal({ seed: Number(process.env.SEED ?? 20_140_607) });
if (expect.getState().testPath?.includes('/test/fuzz/')) capTimeAndMemory();

// The next file runs in the same process.
afterAll(() => {
  vi.useRealTimers().unstubAllEnvs().unstubAllGlobals().restoreAllMocks();
});

// Whatever the developer's shell holds, AWS code finds no account and no host but this one.
for (const name of Object.keys(process.env).filter((key) => key.startsWith('AWS_'))) {
  delete process.env[name];
}
Object.assign(process.env, {
  AWS_ACCESS_KEY_ID: 'testing',
  AWS_SECRET_ACCESS_KEY: 'testing',
  AWS_REGION: 'us-east-1',
  AWS_ENDPOINT_URL: 'http://127.0.0.1:1',
  AWS_CONFIG_FILE: '/dev/null',
  AWS_SHARED_CREDENTIALS_FILE: '/dev/null',
  AWS_EC2_METADATA_DISABLED: 'true',
  AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
  CDK_DISABLE_CLI_TELEMETRY: 'true',
  CDK_DISABLE_VERSION_CHECK: '1',
  KUBECONFIG: '/dev/null',
});
