// Whatever a policy has to say reaches the requester, and whatever its webhook sends is judged.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Pod } from '../../../shared/index.ts';
import { startCluster } from '../../harness/cluster.ts';
import { namespace, pod } from '../../harness/objects.ts';
import { describeWith } from '../../harness/parts.ts';
import { serve } from '../../harness/webhooks.ts';
import { podWith } from '../../harness/workloads.ts';

const files = {
  'spelt-out.ts': `
    import { defineValidator, Pod } from 'gatehouse';
    export default defineValidator({
      on: [{ ...Pod, subresource: 'exec' }], operations: ['CONNECT'],
      validate: ({ object, deny }) => deny('command', object.command.join(' ') + ' is refused'),
    });`,
  'ready-made.ts': `
    import * as g from 'gatehouse';
    export default g.defineValidator({
      on: [g.PodExec, g.PodAttach, g.PodPortForward, g.PodProxy, g.PodEviction, g.PodBinding, g.Binding],
      validate: ({ object, name, deny }) => deny('', object.kind + ' of ' + name),
    });`,
  'invalid.ts': `
    import { defineValidator, PodDisruptionBudget } from 'gatehouse';
    export default defineValidator({
      on: [PodDisruptionBudget], validate: ({ deny }) => deny('spec', 'is wrong', { code: 422 }),
    });`,
};
const only = (name) => ({
  namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': name } },
});
const config = {
  help: 'Ask in the platform channel.',
  functions: {
    'pod-security': { ...only('open'), failurePolicy: 'Ignore', help: 'Ask security.' },
    trial: { use: 'pod-security', mode: 'warn', ...only('trial') },
    'required-labels': { ...only('labelled'), params: { labels: { team: '.+' } } },
    'spelt-out': { use: './spelt-out.ts', ...only('shell') },
    'ready-made': { use: './ready-made.ts', ...only('sealed') },
    invalid: { use: './invalid.ts' },
  },
};

describeWith(['kubernetes'], 'a verdict arrives', () => {
  let cluster, stack;
  const create = (input, where) => cluster.kubectl(['create', '-n', where, '-f', '-'], { input });
  const adding = (count) =>
    podWith({
      securityContext: {
        privileged: true,
        capabilities: { add: Array.from({ length: count }, (_, at) => `C${at}`) },
      },
    });

  beforeAll(async () => {
    cluster = await startCluster();
    await cluster.apply(
      ['open', 'trial', 'labelled', 'shell', 'sealed'].map((name) => namespace(name)),
    );
    stack = await serve(config, { cluster, files });
  });
  afterAll(() => Promise.all([stack?.close()]).finally(() => cluster?.stop()));

  test('11,000 violations are a small denial that counts them, and ends with help', async () => {
    const { code, stderr } = await create(adding(11_000), 'open');
    expect(code).toBe(1);
    expect(stderr).toContain(
      '"pod-security.platform.gatehouse.dev" denied the request: 11001 violations:',
    );
    expect(stderr).toMatch(/\n- and 10902 more violations\nAsk security\.\n$/);
    expect(stderr.length).toBeLessThan(40_000);
    expect(await cluster.client.list(Pod, { namespace: 'open' })).toEqual([]);
    const { violations } = JSON.parse(stack.logs.find((line) => line.includes('"deny"')));
    expect([violations.length, violations.at(-1).standsFor]).toEqual([20, 10_982]);
  });

  test('help and the policy reach a requester whose kubectl prints only causes', async () => {
    const budget = {
      apiVersion: 'policy/v1',
      kind: 'PodDisruptionBudget',
      metadata: { name: 'a' },
    };
    expect((await create(budget, 'open')).stderr).toContain(
      'invalid: Ask in the platform channel.',
    );
  });

  test('of 81 warnings, the last that arrives counts the rest', async () => {
    const lines = (await create(adding(80), 'trial')).stderr.trim().split('\n');
    expect(lines.at(-1)).toBe(
      `Warning: trial: ${82 - lines.length} more warnings are not shown (Pod trial/web)`,
    );
  });

  test('twelve objects with one fault give twelve warnings', async () => {
    const names = Array.from({ length: 12 }, (_, at) => `host-${at}`);
    const { stderr } = await create(
      names.map((name) => pod(name, { hostPID: true })),
      'trial',
    );
    expect(stderr.match(/(?<=hostPID: is true.*\(Pod trial\/)[^)]+/g)).toEqual(names);
  });

  test('a policy that spells out pods/exec judges it', async () => {
    await create(pod('web', { nodeName: 'node' }), 'shell');
    await cluster.apply({
      apiVersion: 'v1',
      kind: 'Node',
      metadata: { name: 'node' },
    });
    const { stderr } = await cluster.kubectl(['exec', '-n', 'shell', 'web', '--', 'sh', '-i']);
    expect(stderr).toContain('command: sh -i is refused\nAsk in the platform channel.');
  });

  const target = { target: { name: 'node' } };
  test.each([
    ['pods/web/exec?command=sh&stdout=true', 'PodExecOptions'],
    ['pods/web/attach?stdout=true', 'PodAttachOptions'],
    ['pods/web/portforward', 'PodPortForwardOptions'],
    ['pods/web/proxy/healthz', 'PodProxyOptions'],
    ['pods/web/eviction', 'Eviction', { apiVersion: 'policy/v1' }],
    ['pods/web/binding', 'Binding', { apiVersion: 'v1', ...target }],
    ['bindings', 'Binding', { apiVersion: 'v1', ...target }],
  ])('%s is judged', async (path, kind, rest) => {
    await create(pod('web'), 'sealed');
    const input = JSON.stringify({ kind, metadata: { name: 'web' }, ...rest });
    const url = `/api/v1/namespaces/sealed/${path}`;
    const { stderr } = await cluster.kubectl(['create', '--raw', url, '-f', '-'], { input });
    expect(stderr).toContain(`denied the request: ${kind} of web`);
  });

  test('a write to status is sent only if it changes labels, and cannot remove a required one', async () => {
    await create(pod({ name: 'web', labels: { team: 'a' } }), 'labelled');
    const patch = (body) =>
      cluster.kubectl([
        'patch',
        '-n',
        'labelled',
        'pod',
        'web',
        '--subresource=status',
        '-p',
        JSON.stringify(body),
      ]);
    const sent = () => stack.logs.filter((line) => line.includes('"subResource":"status"'));
    expect(await patch({ status: { phase: 'Running' } })).toMatchObject({ code: 0 });
    expect(await patch({ metadata: { labels: { team: 'b' } } })).toMatchObject({ code: 0 });
    expect((await patch({ metadata: { labels: { team: null } } })).stderr).toContain(
      'metadata.labels["team"]: is not set',
    );
    const verdicts = () => sent().map((line) => JSON.parse(line).verdict);
    await expect.poll(verdicts).toEqual(['allow', 'deny']);
  });
});
