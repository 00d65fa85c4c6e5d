import { createServer } from 'node:http';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { closeNow, listenOnLoopback } from '../../../infra/gateway/loopback.ts';
import { eksAccount } from '../../../shared/cluster/eks-account.ts';

const cluster = { endpoint: 'https://127.0.0.1:1', certificateAuthority: { data: 'Y2E=' } };
const eks = createServer((_, response) => response.end(JSON.stringify({ cluster })));
beforeAll(async () => vi.stubEnv('AWS_ENDPOINT_URL', `http://${await listenOnLoopback(eks)}`));
afterAll(() => closeNow(eks));

test.each([
  ['eu-west-1', 'amazonaws.com'],
  ['us-gov-west-1', 'amazonaws.com'],
  ['cn-north-1', 'amazonaws.com.cn'],
  ['eusc-de-east-1', 'amazonaws.eu'],
  ['us-iso-east-1', 'c2s.ic.gov'],
])('a token in %s is signed for STS under %s', async (region, suffix) => {
  vi.stubEnv('AWS_REGION', region);
  const { options } = await eksAccount('prod')({ signal: AbortSignal.timeout(30_000) });
  const [, encoded] = options.headers.authorization.split('k8s-aws-v1.');
  expect(new URL(Buffer.from(encoded, 'base64url').toString()).host).toBe(
    `sts.${region}.${suffix}`,
  );
});
