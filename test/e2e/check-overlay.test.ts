import { afterAll, beforeAll, expect, test } from 'vitest';
import { toYaml } from '../../infra/yaml/write.ts';
import { pathOf } from '../../shared/cluster/api.ts';
import { ConfigMap } from '../../shared/index.ts';
import { startCluster } from '../harness/cluster.ts';
import { configFile } from '../harness/files.ts';
import { deployment, namespace, pod } from '../harness/objects.ts';
import { describeWith } from '../harness/parts.ts';
import { gatehouse } from '../harness/processes.ts';

const files = {
  'budgeted.ts': `import { defineResource, defineValidator, Deployment, matchesSelector } from 'gatehouse';
    const Budget = defineResource({ group: 'policy', version: 'v1', kind: 'PodDisruptionBudget', plural: 'poddisruptionbudgets' });
    export default defineValidator({ on: [Deployment], access: [{ resource: Budget, verbs: ['list'] }],
      async validate({ object, namespace, cluster, deny }) {
        const budgets = await cluster.list(Budget, { namespace });
        const { labels } = object.spec.template.metadata;
        if (!budgets.some(({ spec }) => matchesSelector(spec.selector, labels))) deny('', 'has no budget');
      } });`,
  // It warns of what each kind of read gives, for the object that is named "probe".
  'reads.ts': `import { ConfigMap, defineValidator, Pod } from 'gatehouse';
    export default defineValidator({ on: [Pod, ConfigMap], access: [{ resource: ConfigMap, verbs: ['get', 'list'] }],
      async validate({ name, namespace, cluster, warn }) {
        if (name !== 'probe') return;
        const brief = (one) => one ? one.metadata.name + '=' + one.data?.from + '+' + Object.keys(one.metadata.labels ?? {}).sort() : 'none';
        const show = (what, found) => warn(what + ': ' + found.map(brief).sort().join(' '));
        for (const name of ['stored', 'both', 'new', 'probe']) show(name, [await cluster.get(ConfigMap, { namespace, name })]);
        show('all', await cluster.list(ConfigMap, { namespace }));
        show('labelled', await cluster.list(ConfigMap, { labelSelector: 'tier=web' }));
        show('kept label', await cluster.list(ConfigMap, { labelSelector: 'owner' }));
        show('fields', await cluster.list(ConfigMap, { fieldSelector: 'metadata.namespace=shop,metadata.name!=new' }));
        show('metadata', await cluster.list(ConfigMap, { namespace, metadataOnly: true }));
        const pages = [];
        for await (const page of cluster.pages(ConfigMap, { namespace, pageSize: 1 })) pages.push(page);
        show('pages of ' + Math.max(...pages.map(({ length }) => length)), pages.flat());
      } });`,
  'counted.ts': `import { defineResource, defineValidator, Pod } from 'gatehouse';
    const Ship = defineResource({ group: 'example.com', version: 'v1', kind: 'Ship', plural: 'ships' });
    export default defineValidator({ on: [Pod], access: [{ resource: Ship, verbs: ['list'] }],
      async validate({ cluster, warn }) { warn((await cluster.list(Ship)).length + ' ships'); } });`,
};

const configMap = (name, from, labels, namespace = 'shop') => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, namespace, labels },
  data: { from },
});
const ingress = (name, host) => ({
  apiVersion: 'networking.k8s.io/v1',
  kind: 'Ingress',
  metadata: { name, namespace: 'default' },
  spec: { rules: [{ host }] },
});

describeWith(['kubernetes'], '`check --kubeconfig` lays the input over the cluster', () => {
  let cluster;

  beforeAll(async () => {
    cluster = await startCluster();
    await cluster.apply([
      namespace('shop'),
      namespace('lab'),
      configMap('stored', 'cluster', { tier: 'web' }),
      configMap('both', 'cluster', { tier: 'web' }),
      ingress('moving', 'old.example.com'),
    ]);
    await cluster.kubectl(['label', '-n', 'shop', 'configmap/both', 'owner=ops']);
  });
  afterAll(() => cluster?.stop());

  async function run(args, functions, objects = []) {
    const entries = Object.entries(functions).map(([name, entry]) => [
      name,
      { ...entry, timeoutSeconds: 30 },
    ]);
    const config = configFile({ functions: Object.fromEntries(entries) }, files);
    const { code, stdout, stderr } = await gatehouse(
      [...args, '-o', 'json', '--config', config, '--kubeconfig', cluster.kubeconfig],
      { input: toYaml(objects) },
    );
    expect(stdout, stderr).not.toBe('');
    const report = JSON.parse(stdout);
    return { code, ...report, verdicts: report.results.map((r) => `${r.name} ${r.verdict}`) };
  }
  const check = (functions, objects) => run(['check', '-', '--strict'], functions, objects);

  test('a Deployment finds the budget that comes with it', async () => {
    const budget = {
      apiVersion: 'policy/v1',
      kind: 'PodDisruptionBudget',
      metadata: { name: 'web' },
      spec: { minAvailable: 1, selector: { matchLabels: { app: 'web' } } },
    };
    const input = [deployment('web'), deployment('other'), budget];
    expect(await check({ budgeted: { use: './budgeted.ts' } }, input)).toMatchObject({
      code: 1,
      verdicts: ['web pass', 'other deny'],
    });
  });

  test('Ingresses of the input clash with each other, and one may give a host up', async () => {
    const input = [
      ingress('a', 'same.example.com'),
      ingress('b', 'same.example.com'),
      ingress('heir', 'old.example.com'),
      ingress('moving', 'new.example.com'),
    ];
    expect((await check({ 'unique-ingress-host': {} }, input)).verdicts).toEqual([
      'a deny',
      'b deny',
      'heir pass',
      'moving pass',
    ]);
  });

  test("a kind that the cluster does not have yet is listed from the input's", async () => {
    const spec = { group: 'example.com', names: { kind: 'Ship', plural: 'ships' } };
    const input = [
      pod('a'),
      { apiVersion: 'example.com/v1', kind: 'Ship', metadata: { name: 'a' } },
      {
        apiVersion: 'apiextensions.k8s.io/v1',
        kind: 'CustomResourceDefinition',
        metadata: { name: 'a' },
        spec,
      },
    ];
    expect(await check({ counted: { use: './counted.ts' } }, input)).toMatchObject({
      code: 0,
      results: [{ warnings: ['1 ships'] }],
    });
  });

  test('every kind of read gives what it gives once the input is applied', async () => {
    const functions = { reads: { use: './reads.ts' } };
    const seenBy = async (input) =>
      (await check(functions, input)).results.find(({ name }) => name === 'probe').warnings;
    const probe = pod({ name: 'probe', namespace: 'shop' });
    const input = [
      configMap('both', 'input', { tier: 'db' }),
      configMap('new', 'input', { tier: 'web' }),
      configMap('elsewhere', 'input', { tier: 'web' }, 'lab'),
    ];
    const overlaid = await seenBy([probe, ...input]);
    expect(overlaid).toContain('all: both=input+owner,tier new=input+tier stored=cluster+tier');
    // As in a webhook, the object that is being judged is not there yet.
    expect(await seenBy([configMap('probe', 'input'), ...input])).toEqual(overlaid);

    await cluster.apply(input);
    expect(await seenBy([probe])).toEqual(overlaid);
  });

  test('a stored object of any depth on the same page spoils no list', async () => {
    const fields = `${'{"f:a":'.repeat(9000)}{}${'}'.repeat(9000)}`;
    const entry = `{"manager":"m","operation":"Update","apiVersion":"v1","fieldsType":"FieldsV1","fieldsV1":${fields}}`;
    const body = `{"metadata":{"name":"deep","managedFields":[${entry}]}}`;
    const path = pathOf(ConfigMap, { namespace: 'shop' });
    const headers = { 'content-type': 'application/json' };
    const stored = await cluster.transport(
      { method: 'POST', path, headers, body },
      AbortSignal.timeout(60_000),
    );
    expect([stored.status, stored.body.length > fields.length]).toEqual([201, true]);
    const input = [pod({ name: 'probe', namespace: 'shop' }), configMap('both', 'input')];
    const { code, results } = await check({ reads: { use: './reads.ts' } }, input);
    expect([code, results[0].warnings[4]]).toEqual([0, expect.stringContaining(' deep=')]);
  });

  test('`audit --strict` exits 2 for what a policy could not judge', async () => {
    const matchConditions = [
      { name: 'a', expression: "authorizer.path('/').check('get').allowed()" },
    ];
    const functions = { 'unique-ingress-host': { matchConditions } };
    expect(await run(['audit'], functions)).toMatchObject({
      code: 0,
      results: [{ unjudged: true }],
    });
    expect(await run(['audit', '--strict'], functions)).toMatchObject({
      code: 2,
      problems: [{ message: expect.stringContaining('could not judge Ingress default/moving') }],
    });
  });
});
