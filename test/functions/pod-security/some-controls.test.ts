import { expect, test } from 'vitest';
import podSecurity from '../../../functions/pod-security/index.ts';
import { testPolicy } from '../../../shared/testing/index.ts';
import { mistakesOfParams } from '../../harness/params.ts';
import { podWith, workload } from '../../harness/workloads.ts';

const object = podWith({ securityContext: { privileged: true } }, { hostPID: true });

test.each([
  [{ controls: ['privileged'] }, ['baseline: privileged']],
  [{ controls: ['hostPorts', 'capabilities'] }, []],
  [{ controls: ['capabilities'], level: 'restricted' }, ['restricted: capabilities']],
  [
    { controls: ['runAsNonRoot', 'hostNamespaces'] },
    ['baseline: hostNamespaces', 'restricted: runAsNonRoot'],
  ],
  [{ skipControls: ['privileged'] }, ['baseline: hostNamespaces']],
])('%j finds %j', async (params, controls) => {
  const { messages } = await testPolicy(podSecurity, { params }).create(object);
  expect(messages.map((message) => message.match(/\((.*)\)$/)[1])).toEqual(controls);
});

test.each([
  [{ controls: [] }, 'params.controls'],
  [{ controls: ['seccomp'], skipControls: ['sysctls'] }, 'has both controls and skipControls'],
  [{ controls: ['hostProbes'], version: 'v1.30' }, 'params.controls[0]: asks nothing before v1.34'],
])('refuses %j, which would judge less than it says', (params, mistake) => {
  expect(mistakesOfParams(podSecurity, params)).toContain(mistake);
});

test('hostNetwork can go while a hostPort stays', async () => {
  const { containers } = podWith({ ports: [{ containerPort: 80, hostPort: 80 }] }).spec;
  const stored = workload('Deployment', { containers, hostNetwork: true });
  const result = await testPolicy(podSecurity).update(
    stored,
    workload('Deployment', { containers }),
  );
  expect(result).toMatchObject({ allowed: true, tolerated: true });
});
