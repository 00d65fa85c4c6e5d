import { expect, test } from 'vitest';
import injectSidecar from '../../../functions/inject-sidecar/index.ts';
import secureDefaults from '../../../functions/secure-defaults/index.ts';
import { testPolicy } from '../../../shared/testing/index.ts';
import { pod } from '../../harness/objects.ts';
import { mistakesOfParams } from '../../harness/params.ts';
import { finalizerRemoval, MIRRORED, podWith, workload } from '../../harness/workloads.ts';
import { AWKWARD_PODS } from './awkward-pods.ts';

const volume = { name: 'logs', emptyDir: {} };
const mount = { name: 'logs', mountPath: '/var/log/app' };
const shipper = { name: 'shipper', image: 'shipper:2', volumeMounts: [mount] };
const params = { containers: [shipper], volumes: [volume], volumeMounts: [mount] };
const policy = testPolicy(injectSidecar, { params });

test("adds a native sidecar ahead of the Pod's init containers, with its volume and mounts", async () => {
  const setup = { name: 'setup', image: 'setup:1' };
  const { object } = await policy.create(podWith({}, { initContainers: [setup] }));
  expect(object.spec).toEqual({
    initContainers: [{ ...shipper, restartPolicy: 'Always' }, setup],
    containers: [{ name: 'app', image: 'app:1', volumeMounts: [mount] }],
    volumes: [volume],
  });
});

test('a Pod that was injected before gets nothing, under any name or image', async () => {
  const { object } = await policy.create(pod({ generateName: 'web-' }));
  object.metadata.name = 'restored';
  object.spec.initContainers[0].image = 'mirror.example/shipper:1';
  expect((await policy.create(object)).patch).toEqual([]);
});

test("the Pod's own container, volume and mount path win", async () => {
  const containers = [
    { name: 'app', volumeMounts: [{ name: 'other', mountPath: '/var/log/app/' }] },
    { name: 'shipper' },
  ];
  const volumes = [{ name: 'logs', persistentVolumeClaim: { claimName: 'logs' } }];
  expect((await policy.create(pod('web', { containers, volumes }))).patch).toEqual([]);
});

test.each([
  [{ runAsUser: 0 }, false],
  [{ runAsUser: 0, runAsNonRoot: true }, true],
  [{ runAsUser: 1000 }, undefined],
])('a sidecar with %j gets runAsNonRoot %s', async (securityContext, runAsNonRoot) => {
  const containers = [{ ...shipper, securityContext }];
  const { object: hardened } = await testPolicy(secureDefaults).create(pod('web'));
  const { object } = await testPolicy(injectSidecar, { params: { ...params, containers } }).create(
    hardened,
  );
  expect(object.spec.securityContext.runAsNonRoot).toBe(true);
  expect(object.spec.initContainers[0].securityContext).toEqual({
    ...securityContext,
    runAsNonRoot,
  });
});

test("leaves alone a template, a static Pod's mirror and a Pod that exists", async () => {
  expect((await policy.create(workload('Deployment'))).patch).toEqual([]);
  expect((await policy.create(pod(MIRRORED))).patch).toEqual([]);
  expect((await policy.update(...finalizerRemoval(pod('web')))).patch).toEqual([]);
});

test.each([
  [{ volumes: [] }, 'params.containers[0].volumeMounts[0].name: must name one of `volumes`'],
  [{ volumeMounts: [mount, mount] }, 'params.volumeMounts: has a mountPath twice'],
  [
    { containers: [{ ...shipper, resources: { requests: { cpu: 2 }, limits: { cpu: 1 } } }] },
    'has a request above its limit',
  ],
  [
    {
      containers: [
        { ...shipper, securityContext: { privileged: true, allowPrivilegeEscalation: false } },
      ],
    },
    'is privileged, so',
  ],
  [{ containers: [shipper, shipper] }, 'params.containers: has a name twice'],
  [{ containers: [{ ...shipper, image: 'Shipper' }] }, 'must be an image reference'],
  [{ containers: [{ ...shipper, comand: [] }] }, 'params.containers[0].comand: unknown key'],
  [{ containers: [{ ...shipper, env: [{ name: 'PORT', value: 80 }] }] }, 'put it in quotes'],
])('refuses params that would make every Pod invalid: %j', (changes, mistake) => {
  expect(mistakesOfParams(injectSidecar, { ...params, ...changes })).toContain(mistake);
});

test.each(AWKWARD_PODS)('gives way, and says $says', async ({ pod, params, has, says }) => {
  const { object, warnings, patch } = await testPolicy(injectSidecar, { params }).create(pod);
  expect(warnings).toEqual([expect.stringContaining(says)]);
  if (has) expect(object.spec.initContainers.slice(0, 1)).toMatchObject([has]);
  else expect(patch).toEqual([]);
});

test("sidecars keep their requests for as long as the Pod's own have room", async () => {
  const resources = { requests: { memory: '64Mi' } };
  const containers = ['first', 'second'].map((name) => ({ name, image: 'a:1', resources }));
  const budgeted = podWith({ resources }, { resources: { requests: { memory: '128Mi' } } });
  const { object } = await testPolicy(injectSidecar, { params: { containers } }).create(budgeted);
  expect(object.spec.initContainers.map((each) => each.resources.requests)).toEqual([
    { memory: '64Mi' },
    {},
  ]);
});
