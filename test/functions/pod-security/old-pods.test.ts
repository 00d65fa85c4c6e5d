import { expect, test } from 'vitest';
import podSecurity from '../../../functions/pod-security/index.ts';
import { testPolicy } from '../../../shared/testing/index.ts';
import { debugging, finalizerRemoval, podWith, workload } from '../../harness/workloads.ts';

const policy = testPolicy(podSecurity);
const securityContext = { privileged: true };

test('an old privileged container cannot be given another image', async () => {
  const swapped = podWith({ securityContext, image: 'other:1' });
  expect(await policy.update(podWith({ securityContext }), swapped)).toMatchObject({
    allowed: false,
    messages: [
      'spec.containers[0].securityContext.privileged: is true in container "app", so container "app" cannot start a new image; replace the Pod, and remove it (baseline: privileged)',
    ],
  });
});

test("a debug container does not gain an old Pod's access to its node", async () => {
  const volumes = [{ name: 'node', hostPath: { path: '/' } }];
  const volumeMounts = [{ name: 'node', mountPath: '/node' }];
  const mounting = podWith({ volumeMounts }, { volumes });
  const allows = async (...request) => (await policy.update(...debugging(...request))).allowed;
  expect(await allows(podWith({}, { hostPID: true }))).toBe(false);
  expect(await allows(mounting, { volumeMounts })).toBe(false);
  expect(await allows(mounting)).toBe(true);
  expect(await allows(podWith({ securityContext }))).toBe(true);
});

test('an old Pod can still lose its finalizer, and an old workload change its image', async () => {
  const running = (image) =>
    workload('Deployment', { containers: [{ name: 'app', image, securityContext }] });
  const old = podWith({ securityContext }, { hostPID: true });
  expect((await policy.update(...finalizerRemoval(old))).verdict).toBe('warn');
  expect((await policy.update(running('app:1'), running('app:2'))).verdict).toBe('warn');
});
