import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { packagePath } from '../../../infra/package-root.ts';
import { Deployment, Pod, ReplicaSet } from '../../../shared/index.ts';
import { startCluster } from '../../harness/cluster.ts';
import { findings, REGISTRY, startEcr } from '../../harness/ecr.ts';
import { deployment, namespace, pod } from '../../harness/objects.ts';
import { describeWith } from '../../harness/parts.ts';
import { serve } from '../../harness/webhooks.ts';
import { podWith, TEMPLATE_PATHS, workload } from '../../harness/workloads.ts';

const mount = { name: 'logs', mountPath: '/logs' };
const PARAMS = {
  'default-labels': { labels: { team: 'platform' } },
  'secure-defaults': {},
  'registry-mirror': { mirrors: { 'docker.io': 'mirror.example/hub' } },
  'inject-sidecar': {
    containers: [{ name: 'shipper', image: 'acme/shipper:2', volumeMounts: [mount] }],
    volumes: [{ name: 'logs', emptyDir: {} }],
    volumeMounts: [mount],
  },
  'pod-security': { level: 'restricted' },
  'ecr-scan': { registries: [REGISTRY] },
};
const HARDENED = { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } };

describeWith(['kubernetes', 'controllers'], 'the library, deployed', () => {
  let cluster;
  beforeAll(async () => {
    cluster = await startCluster({ controllers: 'deployment,replicaset' });
  });
  afterAll(() => cluster?.stop());

  const at = (name) => ({ name, namespace: 'default' });
  const ofApp = (resource, app) => cluster.client.list(resource, { labelSelector: `app=${app}` });
  const send = (input, ...args) => cluster.kubectl([...args, '-f', '-'], { input });
  async function succeeds(args, input) {
    const result = await cluster.kubectl(args, { input });
    expect(result, result.stderr).toMatchObject({ code: 0 });
    return result;
  }

  /** Waits for the controllers to finish with a Deployment, and gives what would show a fight. */
  function settled(name, pods) {
    async function look() {
      const { metadata, spec, status } = await cluster.client.get(Deployment, at(name));
      expect(status).toMatchObject({ observedGeneration: metadata.generation, replicas: pods });
      return {
        template: spec.template,
        collisions: status.collisionCount ?? 0,
        replicaSets: (await ofApp(ReplicaSet, name)).map((each) => each.metadata.uid),
        pods: (await ofApp(Pod, name)).map((each) => each.metadata.uid),
      };
    }
    return vi.waitFor(look, { timeout: 60_000, interval: 200 });
  }

  describe('with every mutator on', () => {
    let [ecr, stack, legacy] = [];
    beforeAll(async () => {
      await cluster.apply([
        deployment('legacy'),
        pod({ name: 'old', finalizers: ['a.example/b'] }),
      ]);
      legacy = await settled('legacy', 1);
      ecr = await startEcr();
      vi.stubEnv('AWS_ENDPOINT_URL_ECR', ecr.url);
      const entries = Object.entries(PARAMS).map(([name, params]) => [
        name,
        { params, timeoutSeconds: 30 },
      ]);
      stack = await serve({ functions: Object.fromEntries(entries) }, { cluster });
    });
    afterAll(() => Promise.all([stack?.close(), ecr?.close()]));

    test.each([
      ['client-side', []],
      ['server-side', ['--server-side']],
    ])(
      'a Deployment settles at one ReplicaSet, and %s apply again changes nothing',
      async (name, flags) => {
        const manifest = deployment(name);
        const apply = () => succeeds(['apply', ...flags, '-f', '-'], manifest);
        await apply();
        const first = await settled(name, 1);
        expect(first).toMatchObject({ collisions: 0, replicaSets: [expect.any(String)] });

        await apply();
        await succeeds(['diff', ...flags, '-f', '-'], manifest);
        expect((await cluster.client.get(Deployment, at(name))).metadata.generation).toBe(1);
        expect(await settled(name, 1)).toEqual(first);

        await succeeds(['replace', '-f', '-'], manifest);
        expect(await settled(name, 1)).toEqual(first);
      },
    );

    test('its Pod has the work of each mutator, on the sidecar too, and can be restored', async () => {
      await cluster.apply(deployment('web'));
      await settled('web', 1);
      const [{ metadata, spec }] = await ofApp(Pod, 'web');
      const both = { securityContext: HARDENED, volumeMounts: [mount] };
      expect(metadata.labels.team).toBe('platform');
      expect(spec).toMatchObject({
        securityContext: { runAsNonRoot: true },
        initContainers: [
          { ...both, image: 'mirror.example/hub/acme/shipper:2', restartPolicy: 'Always' },
        ],
        containers: [{ ...both, image: 'mirror.example/hub/library/nginx:1.29' }],
        volumes: [{ name: 'logs' }],
      });
      const restored = await cluster.client.create(Pod, pod(at('restored'), spec));
      expect(restored.spec).toEqual(spec);
    });

    test('a Deployment from before is not restarted, and can be scaled and edited', async () => {
      await cluster.apply(deployment('legacy'));
      await succeeds(['annotate', 'deployment/legacy', 'owner=platform']);
      await succeeds(['scale', 'deployment/legacy', '--replicas=2']);
      expect(await settled('legacy', 2)).toEqual({
        ...legacy,
        pods: expect.arrayContaining(legacy.pods),
      });
    });

    test('a Pod from before can lose its finalizer', async () => {
      const { spec } = await cluster.client.get(Pod, at('old'));
      const patch = { metadata: { finalizers: null } };
      expect((await cluster.client.patch(Pod, at('old'), patch)).spec).toEqual(spec);
    });

    test('a bare Pod can be applied again, and debugged without privileges', async () => {
      await cluster.apply(pod('bare'));
      const stored = await cluster.client.get(Pod, at('bare'));
      await cluster.apply(pod('bare'));
      expect(await cluster.client.get(Pod, at('bare'))).toEqual(stored);

      const debug = ['debug', 'bare', '--image=busybox:1'];
      expect((await cluster.kubectl([...debug, '--profile=sysadmin'])).stderr).toContain(
        'spec.ephemeralContainers[0].securityContext.privileged: is true',
      );
      await succeeds([...debug, '--profile=baseline']);
      expect((await cluster.client.get(Pod, at('bare'))).spec.ephemeralContainers).toMatchObject([
        { image: 'mirror.example/hub/library/busybox:1', securityContext: HARDENED },
      ]);
    });

    test('a Job whose chart leaves a field null can be applied again', async () => {
      const containers = [{ name: 'app', image: 'app:1', securityContext: null }];
      const manifest = workload('Job', { containers }, { name: 'migration' });
      await cluster.apply(manifest);
      await succeeds(['apply', '-f', '-'], manifest);
    });

    test('every kind is admitted when plain, and refused at apply when bad', async () => {
      const kinds = Object.entries(TEMPLATE_PATHS);
      const manifests = (podSpec) => kinds.map(([kind]) => workload(kind, podSpec));
      await succeeds(['apply', '--dry-run=server', '-f', '-'], manifests());
      const { stderr } = await send(manifests({ hostPID: true }), 'apply');
      expect(stderr.match(/\S+(?=: is true; remove it \(restricted: hostNamespaces\))/g)).toEqual(
        kinds.map(([, path]) => `${path}spec.hostPID`),
      );
    });

    test("ecr-scan's artifact asks ECR", async () => {
      ecr.images = { good: {}, bad: { pages: [{}, findings({ 'CVE-1': 'CRITICAL' })] } };
      const tagged = (tag) => podWith({ image: `${REGISTRY}/web:${tag}` });
      expect((await send(tagged('bad'), 'create')).stderr).toContain('CRITICAL (CVE-1)');
      await succeeds(['create', '-f', '-'], tagged('good'));
    });
  });

  describe('with the starter config for production', () => {
    let stack;
    beforeAll(async () => {
      await cluster.apply(namespace('shop', { 'example.com/hardened': 'true' }));
      const config = readFileSync(packagePath('examples/production/gatehouse.yaml'), 'utf8');
      stack = await serve(config, { cluster });
    });
    afterAll(() => stack?.close());

    const resources = { requests: { cpu: '100m' }, limits: { memory: '256Mi' } };
    function app(container, labels = { 'app.kubernetes.io/name': 'shop' }) {
      const containers = [{ name: 'app', image: 'ghcr.io/acme/shop:1', resources, ...container }];
      const object = deployment('shop', { containers });
      const { metadata } = object.spec.template;
      metadata.labels = { ...metadata.labels, ...labels };
      return object;
    }
    /** Polled, since on a busy machine a function's first call can outlast its timeout. */
    const answerTo = (input, where = 'shop') =>
      expect.poll(async () => (await send(input, 'apply', '--dry-run=server', '-n', where)).stderr);

    test('a sound Deployment passes without a warning, and root is refused only where hardened', async () => {
      const asRoot = app({ securityContext: { runAsUser: 0 } });
      await answerTo(app()).toBe('');
      await answerTo(asRoot, 'default').toBe('');
      await answerTo(asRoot).toContain('(restricted: runAsUser)');
    });

    test.each([
      [app({ securityContext: { privileged: true } }), '(baseline: privileged)'],
      [app({ image: 'nginx:1' }), 'comes from docker.io/library/nginx'],
      [app({ resources: { limits: { cpu: 9, memory: '1Gi' } } }), 'set it to at most 8'],
      [app({}, {}), 'labels["app.kubernetes.io/name"]: is not set'],
    ])('refuses a Deployment (%#)', async (object, denial) => {
      await answerTo(object, 'default').toContain(denial);
    });

    test('a host belongs to one namespace, as read under the generated RBAC', async () => {
      const ingress = (name) => ({
        apiVersion: 'networking.k8s.io/v1',
        kind: 'Ingress',
        metadata: { name },
        spec: { rules: [{ host: 'shop.example' }] },
      });
      await answerTo(ingress('shop')).toBe('');
      await succeeds(['apply', '-n', 'shop', '-f', '-'], ingress('shop'));
      await answerTo(ingress('canary')).toBe('');
      await answerTo(ingress('rival'), 'default').toContain('an Ingress in another namespace');
    });
  });
});
