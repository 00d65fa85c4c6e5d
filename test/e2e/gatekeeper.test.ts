import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { packagePath } from '../../infra/package-root.ts';
import { startCluster } from '../harness/cluster.ts';
import { configFile, folderWith } from '../harness/files.ts';
import { deployment, namespace, pod } from '../harness/objects.ts';
import { describeWith } from '../harness/parts.ts';
import { freePort } from '../harness/ports.ts';
import { gatehouse, startGatehouse } from '../harness/processes.ts';
import { serve, webhooksSettled } from '../harness/webhooks.ts';

const EXAMPLE = packagePath('examples/gatekeeper');
const config = { functions: { existing: { use: EXAMPLE } } };
const trusted = { containers: [{ name: 'app', image: 'registry.example.com/web' }] };
const sample = (name) => readFileSync(join(EXAMPLE, 'tests', name), 'utf8');

describeWith(['kubernetes', 'opa'], "Gatekeeper's policies", () => {
  let cluster;
  const create = (input, ...flags) =>
    cluster.kubectl(['create', '--dry-run=server', '-f', '-', ...flags], { input });

  beforeAll(async () => {
    cluster = await startCluster();
    await cluster.apply(namespace('sandbox-1'));
    await cluster.apply(namespace('tools', { 'admission.gatekeeper.sh/ignore': 'yes' }));
    await cluster.apply(pod('older'));
    await cluster.apply(sample('shop.yaml'));
  });
  afterAll(() => cluster?.stop());

  function behaveAsInGatekeeper() {
    test('a constraint denies, outside the namespaces that are excluded', async () => {
      expect((await create(pod('web'))).stderr).toMatch(
        /our-images.*nginx:1.29 is not from registry.example.com\//s,
      );
      for (const name of ['sandbox-1', 'tools'])
        expect((await create(pod('web'), '-n', name)).stderr).toBe('');
    });

    test('a referential constraint reads the cluster', async () => {
      expect((await create(sample('blog.yaml'))).stderr).toContain('www.example.com is taken');
      expect((await create(sample('blog.yaml').replace('www.', 'blog.'))).stderr).toBe('');
    });

    test('an expansion denies a Deployment', async () => {
      expect((await create(deployment('web'))).stderr).toContain(
        '[Implied by deployments] nginx:1.29 is not from',
      );
      expect((await create(deployment('web', trusted))).stderr).toBe('');
    });

    test('an Assign patches', async () => {
      const { stdout } = await create(
        pod('web', trusted),
        '-o',
        'jsonpath={.spec.enableServiceLinks}',
      );
      expect(stdout).toBe('false');
    });
  }

  describe('in the built artifacts', () => {
    let served;
    beforeAll(async () => {
      served = await serve(config, { cluster });
    });
    afterAll(() => served?.close());

    behaveAsInGatekeeper();

    test('the generated RBAC is for Services alone', () => {
      const rules = served.release().prerequisites.flatMap((object) => object.rules ?? []);
      expect(rules).toEqual([{ apiGroups: [''], resources: ['services'], verbs: ['list'] }]);
    });

    test('a debug container is judged', async () => {
      const { stderr } = await cluster.kubectl([
        'debug',
        'older',
        '--image=busybox',
        '--profile=general',
      ]);
      expect(stderr).toContain('busybox is not from registry.example.com/');
    });

    test('a namespace cannot label itself out', async () => {
      const { stderr } = await cluster.kubectl([
        'label',
        'namespace',
        'default',
        'admission.gatekeeper.sh/ignore=1',
      ]);
      expect(stderr).toContain('would exempt default from every constraint');
    });
  });

  describe('in `gatehouse dev`', () => {
    let dev;
    beforeAll(async () => {
      const state = folderWith();
      const port = String(await freePort());
      dev = startGatehouse([
        'dev',
        '--config',
        configFile(config),
        '--port',
        port,
        '--state',
        state,
        '--kubeconfig',
        cluster.kubeconfig,
      ]);
      await dev.until(() => existsSync(join(state, 'webhooks.yaml')));
      await cluster.apply(readFileSync(join(state, 'webhooks.yaml'), 'utf8'));
      await webhooksSettled(cluster);
    });
    afterAll(() => dev?.stop());

    behaveAsInGatekeeper();
  });

  const judged = async (...args) => {
    const { stdout } = await gatehouse([...args, '--config', join(EXAMPLE, 'gatehouse.yaml')]);
    return stdout;
  };

  test('`audit` finds the Pod that was there before', async () => {
    expect(await judged('audit', '--kubeconfig', cluster.kubeconfig)).toMatch(
      /older.*nginx:1.29 is not from/s,
    );
  });

  test("`check` judges without knowing the namespace's labels", async () => {
    expect(await judged('check', join(EXAMPLE, 'tests/deployment.yaml'))).toContain(
      '[Implied by deployments]',
    );
  });

  test("`test` passes the example's suite", async () => {
    const { code, stdout } = await gatehouse(['test', EXAMPLE]);
    expect([code, stdout]).toEqual([0, expect.stringContaining('3 passed')]);
  });
});
