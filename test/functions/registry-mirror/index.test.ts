import { expect, test } from 'vitest';
import registryMirror from '../../../functions/registry-mirror/index.ts';
import { testPolicy } from '../../../shared/testing/index.ts';
import { pod } from '../../harness/objects.ts';
import { mistakesOfParams } from '../../harness/params.ts';
import {
  debugging,
  finalizerRemoval,
  MIRRORED,
  podWith,
  workload,
} from '../../harness/workloads.ts';

const DIGEST = `sha256:${'a'.repeat(64)}`;
const mirrors = {
  'docker.io': 'mirror.example/hub/',
  'registry.example:5000': 'mirror.example:8443',
  'ghcr.io': 'ghcr.io/acme/cache',
};
const policy = testPolicy(registryMirror, { params: { mirrors } });
const pathsOf = ({ patch }) => patch.map(({ path }) => path).sort();

test.each([
  ['nginx', 'mirror.example/hub/library/nginx'],
  ['index.docker.io/bitnami/redis:7', 'mirror.example/hub/bitnami/redis:7'],
  [`nginx:1.29@${DIGEST}`, `mirror.example/hub/library/nginx:1.29@${DIGEST}`],
  ['registry.example:5000/team/app:1.2', 'mirror.example:8443/team/app:1.2'],
  ['ghcr.io/other/app:1', 'ghcr.io/acme/cache/other/app:1'],
  ['registry.example/app', 'registry.example/app'],
  ['docker.io.evil.example/app', 'docker.io.evil.example/app'],
  ['Not An Image', 'Not An Image'],
])('%s becomes %s', async (image, mirrored) => {
  expect((await policy.create(podWith({ image }))).object.spec.containers[0].image).toBe(mirrored);
});

test('reaches init containers, image volumes and a new debug container', async () => {
  const stored = pod('web', {
    initContainers: [{ name: 'setup', image: 'busybox' }],
    volumes: [{ name: 'model', image: { reference: 'model' } }],
  });
  expect(pathsOf(await policy.create(stored))).toEqual([
    '/spec/containers/0/image',
    '/spec/initContainers/0/image',
    '/spec/volumes/0/image/reference',
  ]);
  expect(pathsOf(await policy.update(...debugging(stored)))).toEqual([
    '/spec/ephemeralContainers/0/image',
  ]);
});

test("applying a Pod's manifest again leaves its image as it is stored", async () => {
  const { object: stored } = await policy.create(pod('web'));
  expect((await policy.update(stored, pod('web'))).object).toEqual(stored);
});

test("leaves alone a template, a static Pod's mirror and a container that is running", async () => {
  expect((await policy.create(workload('Deployment'))).patch).toEqual([]);
  expect((await policy.create(pod(MIRRORED))).patch).toEqual([]);
  expect((await policy.update(...finalizerRemoval(pod('web')))).patch).toEqual([]);
});

test.each([
  [{}, 'needs at least one registry'],
  [{ 'docker.io/library': 'mirror.example' }, 'must be a host, without a path'],
  [{ 'docker.io': 'https://mirror.example' }, 'must be a host or host/path'],
  [{ 'docker.io': 'a.example', 'index.docker.io': 'b.example' }, 'names a registry twice'],
  [{ 'a.example': 'b.example', 'b.example': 'c.example' }, 'as both a source and a mirror'],
])('refuses the mirrors %j', (wrong, mistake) => {
  expect(mistakesOfParams(registryMirror, { mirrors: wrong })).toContain(mistake);
});

test.each([
  ['registry-1.docker.io/bitnami/redis:7', 'mirror.example/hub/bitnami/redis:7'],
  ['registry.hub.docker.com/library/nginx', 'mirror.example/hub/library/nginx'],
  ['ghcr.io:443/other/app', 'ghcr.io/acme/cache/other/app'],
])('%s, under another name of its registry, becomes %s', async (image, mirrored) => {
  expect((await policy.create(podWith({ image }))).object.spec.containers[0].image).toBe(mirrored);
});

test('a source may be a wildcard, or one name of a registry with a mirror of its own', async () => {
  const sources = {
    'docker.io': 'a.example',
    'registry-1.docker.io': 'b.example',
    '602401143452.dkr.ecr.*.amazonaws.com': 'c.example',
  };
  const imageAfter = async (image) =>
    (await testPolicy(registryMirror, { params: { mirrors: sources } }).create(podWith({ image })))
      .object.spec.containers[0].image;
  expect(await imageAfter('registry-1.docker.io/acme/web')).toBe('b.example/acme/web');
  expect(await imageAfter('602401143452.dkr.ecr.eu-west-1.amazonaws.com/eks/a')).toBe(
    'c.example/eks/a',
  );
  expect(
    mistakesOfParams(registryMirror, { mirrors: { 'docker.io': '*.acme.example' } }),
  ).toContain('must name one mirror');
});

test.each([
  [
    podWith({ imagePullPolicy: 'Never' }),
    '"app:1" in container "app" is not mirrored, since its pull policy is Never',
  ],
  [podWith({ image: 'auto' }), 'since it is a placeholder'],
  [podWith({ image: `acme/${'a'.repeat(235)}` }), 'would pass 255 characters'],
  [
    podWith(
      { image: 'quay.io/a' },
      { volumes: [{ name: 'model', image: { reference: 'model', pullPolicy: 'Never' } }] },
    ),
    'spec.volumes[0].image.reference: "model" in volume "model" is not mirrored',
  ],
])('holds back, and says why (%#)', async (object, warning) => {
  expect(await policy.create(object)).toMatchObject({
    patch: [],
    warnings: [expect.stringContaining(warning)],
  });
});

test("says that it passed over a static Pod's mirror", async () => {
  expect((await policy.create(pod(MIRRORED))).reason).toBe('it only mirrors a static Pod');
});
