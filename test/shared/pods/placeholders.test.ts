import { expect, test } from 'vitest';
import allowedImages from '../../../functions/allowed-images/index.ts';
import podSecurity from '../../../functions/pod-security/index.ts';
import resourceLimits from '../../../functions/resource-limits/index.ts';
import { testPolicy } from '../../../shared/testing/index.ts';
import { workload } from '../../harness/workloads.ts';

const images = testPolicy(allowedImages, {
  params: { registries: ['ghcr.io/acme'], forbidLatest: true, requireDigest: true },
});
const exemptions = [{ reason: 'the proxy', images: ['docker.io/istio/proxyv2'] }];
const running = (kind, image) =>
  workload(kind, {
    containers: [
      { name: 'proxy', image, securityContext: { capabilities: { add: ['NET_ADMIN'] } } },
    ],
  });

test.each([
  ['allowed-images', images],
  ['resource-limits', testPolicy(resourceLimits, { params: { requireLimits: ['memory'] } })],
  ["pod-security's exemption", testPolicy(podSecurity, { params: { exemptions } })],
])("%s lets a template's placeholder pass, and judges the Pod", async (_, policy) => {
  const allows = async (...what) => (await policy.create(running(...what))).allowed;
  expect(await allows('Deployment', 'auto')).toBe(true);
  expect(await allows('CronJob', ' ')).toBe(true);
  expect(await allows('Deployment', 'auto:1')).toBe(false);
  expect(await allows('Deployment', undefined)).toBe(false);
  expect(await allows('Pod', 'auto')).toBe(false);
});

test('without an exemption, a placeholder excuses no privilege', async () => {
  expect((await testPolicy(podSecurity).create(running('Deployment', 'auto'))).allowed).toBe(false);
});
