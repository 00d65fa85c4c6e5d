// What the cluster needs to do goes on, whatever a policy or the endpoint does.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ConfigMap, Job, Namespace, NetworkPolicy, Pod, Service } from '../../../shared/index.ts';
import { startCluster } from '../../harness/cluster.ts';
import { namespace } from '../../harness/objects.ts';
import { describeWith } from '../../harness/parts.ts';
import { serve } from '../../harness/webhooks.ts';
import { workload } from '../../harness/workloads.ts';

const refusing = (more) => `
  import { ConfigMap, defineValidator } from 'gatehouse';
  export default defineValidator({
    on: [ConfigMap], operations: ['UPDATE'], ${more}
    validate: ({ deny }) => deny('', 'is frozen'),
  });`;
const files = {
  'guards.ts': refusing(''),
  'ignores.ts': refusing('ignoresFinalizers: true,'),
  'any-service.ts': `
    import { defineValidator, Service } from 'gatehouse';
    export default defineValidator({ on: [Service], validate() {} });`,
  'any-pod.ts': `
    import { defineValidator, Pod } from 'gatehouse';
    export default defineValidator({ on: [Pod], validate() {} });`,
  'default-deny.ts': `
    import { defineJob, Namespace, NetworkPolicy } from 'gatehouse';
    export default defineJob({
      everyMinutes: 60,
      access: [{ resource: Namespace, verbs: ['list'] }, { resource: NetworkPolicy, verbs: ['create'] }],
      async run({ cluster, isExempt }) {
        for (const home of await cluster.list(Namespace)) {
          const metadata = { name: 'default-deny', namespace: home.metadata.name };
          if (isExempt(home) || home.metadata.deletionTimestamp) continue;
          await cluster.create(NetworkPolicy, { apiVersion: 'networking.k8s.io/v1', kind: 'NetworkPolicy', metadata, spec: {} });
        }
      },
    });`,
};
const only = (name) => ({
  namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': name } },
});
const config = {
  exemptNamespaces: ['kube-public'],
  functions: {
    'required-labels': { params: { labels: { team: '' }, kinds: ['Service'] } },
    'pod-security': {},
    'any-pod': { use: './any-pod.ts' },
    guards: { use: './guards.ts', ...only('guards') },
    ignores: { use: './ignores.ts', bundle: 'mixed', ...only('ignores') },
    // It may guard the finalizers of Services, which must not get those of ConfigMaps sent.
    'any-service': { use: './any-service.ts', bundle: 'mixed', ...only('ignores') },
    'default-deny': {
      use: './default-deny.ts',
      exemptions: [{ reason: 'Has its own', labels: { own: 'rules' } }],
    },
  },
};

describeWith(['kubernetes'], 'what is not sent', () => {
  let cluster, stack;

  beforeAll(async () => {
    cluster = await startCluster({
      controllers: 'job,namespace,garbagecollector',
      asServiceAccounts: true,
    });
    await cluster.apply([
      namespace('guards'),
      namespace('ignores', { own: 'rules' }),
      namespace('large'),
    ]);
    stack = await serve(config, { cluster, files });
  });
  afterAll(() => Promise.all([stack?.close()]).finally(() => cluster?.stop()));

  test('a job can leave alone what the config exempts', async () => {
    await stack.runJob('default-deny');
    const written = await cluster.client.list(NetworkPolicy);
    expect(written.map(({ metadata }) => metadata.namespace)).toEqual([
      'default',
      'gatehouse-platform',
      'guards',
      'large',
    ]);
  });

  test('the API server recreates default/kubernetes without a call', async () => {
    const name = { name: 'kubernetes', namespace: 'default' };
    await cluster.client.delete(Service, name);
    await expect.poll(() => cluster.client.get(Service, name)).toBeDefined();
    expect(stack.logs.filter((line) => line.includes('"kind":"Service"'))).toEqual([]);
  });

  test('a namespace ends although every review of its Pod would be too large for Lambda', async () => {
    const env = [{ name: 'TEXT', value: '<'.repeat(480_000) }];
    const containers = [{ name: 'app', image: 'app:1', env }];
    await cluster.client.create(Job, workload('Job', { containers }, { namespace: 'large' }));
    await expect.poll(() => cluster.client.list(Pod, { namespace: 'large' })).toHaveLength(1);
    const label = await cluster.kubectl(['label', 'pods', '--all', '-n', 'large', 'a=b']);
    expect(label.stderr).toContain('failed calling webhook');
    await cluster.client.delete(Namespace, { name: 'large' });
    await expect.poll(() => cluster.client.get(Namespace, { name: 'large' })).toBeUndefined();
  });

  const [A, B] = ['example.com/a', 'example.com/b'];
  const many = Array.from({ length: 2000 }, (_, at) => `example.com/${at}`);
  const without = (finalizers, rest) => ({ metadata: { finalizers, ...rest } });
  let made = 0;
  test.each([
    ['removes one', 'ignores', [A, B], without([B]), true],
    ['removes all', 'ignores', [A, B], without(null), true],
    ['removes one of very many', 'ignores', many, without(many.slice(1)), true],
    ['also edits data', 'ignores', [A, B], { ...without([B]), data: { a: '2' } }, false],
    ['also drops data', 'ignores', [A, B], { ...without([B]), data: null }, false],
    ['also adds a label', 'ignores', [A, B], without([B], { labels: { a: 'b' } }), false],
    ['also drops the annotations', 'ignores', [A, B], without([B], { annotations: null }), false],
    ['swaps two for another', 'ignores', [A, B], without(['example.com/c']), false],
    ['only edits data', 'ignores', [A], { data: { a: '2' } }, false],
    ['removes one', 'guards', [A, B], without([B]), false],
  ])(
    'an update of a terminating object that %s, under a policy that %s them',
    async (what, where, ...[finalizers, patch, passes]) => {
      const name = { name: `held-${made++}`, namespace: where };
      const metadata = { ...name, finalizers, annotations: { a: 'b' } };
      await cluster.client.create(ConfigMap, { metadata, data: { a: '1' } });
      // The API server itself refuses a new finalizer on a terminating object.
      if (!what.startsWith('swaps')) await cluster.client.delete(ConfigMap, name);
      const args = [
        'patch',
        'configmap',
        name.name,
        '-n',
        where,
        '--type=merge',
        '-p',
        JSON.stringify(patch),
      ];
      const { stderr } = await cluster.kubectl(args);
      expect(stderr).toEqual(passes ? '' : expect.stringContaining('is frozen'));
      // With very many, it is the function that passes the request over.
      const wasSent = () => stack.logs.some((line) => line.includes(`"name":"${name.name}"`));
      await expect.poll(wasSent).toBe(!passes || finalizers === many);
    },
  );
});
