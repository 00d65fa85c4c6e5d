import { createServer } from 'node:https';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, beforeEach, expect, test, vi } from 'vitest';
import { createAuthority, issueServerCertificate } from '../../infra/gateway/certificates.ts';
import { closeNow, listenOnLoopback } from '../../infra/gateway/loopback.ts';
import { openKubeconfig } from '../../infra/operate/kubeconfig.ts';
import { callApi, pathOf } from '../../shared/cluster/api.ts';
import {
  ConfigMap,
  Namespace,
  RoleBinding,
  Secret,
  ValidatingWebhookConfiguration,
} from '../../shared/index.ts';
import { startCluster } from '../harness/cluster.ts';
import { describeWith } from '../harness/parts.ts';
import { serve, webhooksSettled } from '../harness/webhooks.ts';

// It may only list ConfigMaps and only get RoleBindings, so each way of reading back is used.
const watcher = `
  import { ConfigMap, defineJob, Namespace, RoleBinding, Secret } from 'gatehouse';
  export default defineJob({
    everyMinutes: 1,
    wakeOn: [
      { on: [ConfigMap, RoleBinding, Secret] },
      { on: [Namespace], operations: ['CREATE'], objectSelector: { matchLabels: { watched: 'yes' } } },
    ],
    access: [
      { resource: ConfigMap, verbs: ['list', 'create'] },
      { resource: RoleBinding, verbs: ['get'] },
    ],
    async run({ cluster, changes, log }) {
      const started = Date.now();
      const maps = await cluster.list(ConfigMap, { namespace: 'default' });
      const saw = Object.fromEntries(
        maps.map(({ metadata, data }) => [metadata.name, metadata.deletionTimestamp ? 'going' : (data?.value ?? '')]),
      );
      await cluster.create(ConfigMap, { metadata: { namespace: 'kube-public', generateName: 'own-' } });
      if (saw.linger !== undefined) await new Promise((done) => setTimeout(done, 1500));
      log('pass', { changes, saw, started, ended: Date.now() });
      if (changes?.some(({ name }) => name === 'poison')) throw new Error('poisoned');
    },
  });`;

const namespace = 'default';
const mapOf = (name, value, metadata) => ({
  metadata: { namespace, name, ...metadata },
  data: { value },
});
const changeOf = (operation, name) => ({
  operation,
  group: '',
  kind: 'ConfigMap',
  namespace,
  name,
});

describeWith(['kubernetes'], 'a job that writes wake', () => {
  let cluster, client, stack, gate;

  const lines = (event) =>
    stack.logs.filter((line) => line.includes(`"event":"${event}"`)).map(JSON.parse);
  const passes = () => lines('log').map(({ fields }) => fields);
  const asleep = () => vi.waitUntil(() => stack.isAsleep('watcher'), 60_000);
  const until = (check) => vi.waitUntil(() => passes().find(check), 60_000);
  const passFor = (operation, name) =>
    until(({ changes }) =>
      changes?.some((one) => one.operation === operation && one.name === name),
    );

  /** Another webhook, which holds a write back for two seconds or denies it, as its label says. */
  async function startGate() {
    const authority = await createAuthority();
    const server = createServer(await issueServerCertificate(authority), async (call, response) => {
      const { request, ...review } = JSON.parse(await text(call));
      const allowed = (request.object ?? request.oldObject).metadata.labels.gate === 'slow';
      const answer = JSON.stringify({ ...review, response: { uid: request.uid, allowed } });
      setTimeout(() => response.end(answer), allowed ? 2000 : 0);
    });
    const webhook = {
      name: 'gate.test.example',
      admissionReviewVersions: ['v1'],
      sideEffects: 'None',
      clientConfig: {
        url: `https://${await listenOnLoopback(server)}`,
        caBundle: Buffer.from(authority.cert).toString('base64'),
      },
      objectSelector: { matchExpressions: [{ key: 'gate', operator: 'Exists' }] },
      rules: [
        { apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'], operations: ['*'] },
      ],
    };
    await client.create(ValidatingWebhookConfiguration, {
      metadata: { name: 'gate' },
      webhooks: [webhook],
    });
    await webhooksSettled(cluster);
    return server;
  }

  beforeAll(async () => {
    const users = { role: ['system:masters', 'gatehouse:platform:watcher'] };
    cluster = await startCluster({ users });
    ({ client } = cluster);
    const config = { functions: { watcher: { use: './watcher.ts' } } };
    stack = await serve(config, { cluster, files: { 'watcher.ts': watcher }, wake: true });
    gate = await startGate();
    await client.create(ConfigMap, mapOf('warm-up'));
    await until(() => true);
  });
  afterAll(async () => {
    await stack?.close();
    await Promise.all([gate && closeNow(gate), cluster?.stop()]);
  });
  beforeEach(async () => {
    await asleep();
    stack.logs.length = 0;
  });

  test('waits for a create, an update and a delete that another webhook holds back', async () => {
    const slow = { labels: { gate: 'slow' } };
    const created = await client.create(ConfigMap, mapOf('slow', 'one', slow));
    expect(await passFor('CREATE', 'slow')).toMatchObject({
      changes: [changeOf('CREATE', 'slow')],
      saw: { slow: 'one' },
    });
    await client.update(ConfigMap, { ...created, data: { value: 'two' } });
    expect((await passFor('UPDATE', 'slow')).saw.slow).toBe('two');
    await client.delete(ConfigMap, { namespace, name: 'slow' });
    expect((await passFor('DELETE', 'slow')).saw).not.toHaveProperty('slow');
    await asleep();
    // Each pass wrote a ConfigMap of its own, which woke nothing.
    expect([passes().length, lines('wake').length]).toEqual([3, 3]);
  });

  test('sees a deletion that a finalizer holds, and then its end', async () => {
    const metadata = { finalizers: ['example.com/hold'], labels: { gate: 'slow' } };
    await client.create(ConfigMap, mapOf('held', '', metadata));
    await client.delete(ConfigMap, { namespace, name: 'held' });
    expect((await passFor('DELETE', 'held')).saw.held).toBe('going');
    await client.patch(ConfigMap, { namespace, name: 'held' }, { metadata: { finalizers: null } });
    expect((await passFor('UPDATE', 'held')).saw).not.toHaveProperty('held');
  });

  test('is told generated names, and those of a deleted collection', async () => {
    const { metadata } = await client.create(RoleBinding, {
      metadata: { namespace, generateName: 'viewers-' },
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'view' },
    });
    const change = {
      group: RoleBinding.group,
      kind: 'RoleBinding',
      namespace,
      name: metadata.name,
    };
    expect((await passFor('CREATE', metadata.name)).changes).toEqual([
      { operation: 'CREATE', ...change },
    ]);
    const call = { method: 'DELETE', path: pathOf(RoleBinding, { namespace }) };
    await callApi(cluster.transport, AbortSignal.timeout(30_000), call);
    await passFor('DELETE', metadata.name);
  });

  test('is told of a kind that it may not read, within its selector', async () => {
    await client.create(Namespace, { metadata: { name: 'other' } });
    await client.create(Namespace, { metadata: { name: 'shop', labels: { watched: 'yes' } } });
    expect((await passFor('CREATE', 'shop')).changes).toEqual([
      { operation: 'CREATE', group: '', kind: 'Namespace', name: 'shop' },
    ]);
  });

  test('is sent no dry run, Secret, exempt namespace or write of its own IAM role', async () => {
    await callApi(cluster.transport, AbortSignal.timeout(30_000), {
      method: 'POST',
      path: pathOf(ConfigMap, { namespace }),
      query: { dryRun: 'All' },
      body: mapOf('dry'),
    });
    await client.create(Secret, { metadata: { namespace, name: 'password' } });
    await client.create(ConfigMap, mapOf('system', '', { namespace: 'kube-system' }));
    const asRole = await openKubeconfig({ kubeconfig: cluster.kubeconfigWith('token-role') });
    await asRole.client.create(ConfigMap, mapOf('own'));
    await client.patch(ConfigMap, { namespace, name: 'own' }, {});
    await client.create(ConfigMap, mapOf('last'));
    expect((await passFor('CREATE', 'last')).changes).toEqual([changeOf('CREATE', 'last')]);
    expect(lines('wake').map(({ name, skipped }) => name ?? skipped)).toEqual([
      'it changes nothing',
      'last',
    ]);
  });

  test('answers a stored write while denied ones keep coming, and then comes to rest', async () => {
    let isDenying = true;
    const denying = (async () => {
      for (let number = 0; isDenying; number++) {
        const denied = mapOf(`denied-${number}`, '', { labels: { gate: 'shut' } });
        await expect(client.create(ConfigMap, denied)).rejects.toThrow('400');
        await new Promise((done) => setTimeout(done, 300));
      }
    })();
    await client.create(ConfigMap, mapOf('honest', 'here'));
    const { changes } = await until(({ saw }) => saw.honest);
    isDenying = false;
    await denying;
    expect(changes).toContainEqual(changeOf('CREATE', 'honest'));
    await asleep();
    expect(passes().flatMap((pass) => pass.changes)).toContainEqual(changeOf('CREATE', 'denied-0'));
  });

  test('does not repeat a pass that failed, and goes on to the next', async () => {
    await client.create(ConfigMap, mapOf('poison'));
    await passFor('CREATE', 'poison');
    await client.create(ConfigMap, mapOf('after'));
    await passFor('CREATE', 'after');
    await asleep();
    await expect
      .poll(() => lines('job').map(({ succeeded, changes }) => [succeeded, changes]))
      .toEqual([
        [false, 1],
        [true, 1],
      ]);
  });

  test('makes scheduled and woken passes one after another', async () => {
    await client.create(ConfigMap, mapOf('linger', 'yes'));
    await stack.schedule('watcher');
    await Promise.all([stack.schedule('watcher'), stack.runJob('watcher')]);
    await client.create(ConfigMap, mapOf('meanwhile'));
    await asleep();
    await client.delete(ConfigMap, { namespace, name: 'linger' });
    await passFor('DELETE', 'linger');
    const all = passes();
    expect(all.filter(({ changes }) => !changes).length).toBeGreaterThanOrEqual(2);
    expect(all.slice(1).filter(({ started }, at) => started < all[at].ended)).toEqual([]);
  });

  test.each([1, 20])('makes at most ten passes for 200 writes, %i at a time', async (atOnce) => {
    const names = Array.from({ length: 200 }, (_, number) => `burst-${atOnce}-${number}`);
    const left = [...names];
    const writer = async () => {
      while (left.length > 0) await client.create(ConfigMap, mapOf(left.pop()));
    };
    await Promise.all(Array.from({ length: atOnce }, writer));
    const isAnswered = (name) =>
      passes().some(
        ({ changes, saw }) => name in saw && (changes?.some((one) => one.name === name) ?? true),
      );
    await expect.poll(() => names.filter((name) => !isAnswered(name))).toEqual([]);
    await asleep();
    expect(passes().length).toBeLessThanOrEqual(10);
  });
});
