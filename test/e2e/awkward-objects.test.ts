import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { TemplateConfig } from '../../functions/haproxy/api/template-config.ts';
import { HierarchyConfiguration, HNCConfiguration } from '../../functions/hnc/api/kinds.ts';
import { Event } from '../../functions/hnc/reconcile/events.ts';
import { deleteStoredAccounts } from '../../infra/operate/accounts.ts';
import { prunePrerequisites } from '../../infra/operate/apply.ts';
import {
  ConfigMap,
  Ingress,
  Namespace,
  Pod,
  Role,
  RoleBinding,
  Secret,
  Service,
  ServiceAccount,
} from '../../shared/index.ts';
import { startApiProxy } from '../harness/api-proxy.ts';
import {
  deepestFields,
  deepestValue,
  densestValue,
  runMeasured,
  store,
  storeRoleNamed,
  tryToStore,
} from '../harness/awkward-objects.ts';
import { startCluster } from '../harness/cluster.ts';
import { exampleConfig, ingress, service } from '../harness/haproxy.ts';
import {
  bindingOf,
  defineWidgets,
  hierarchyOf,
  objectOf,
  verdictOf,
  Widget,
} from '../harness/hnc.ts';
import { pod } from '../harness/objects.ts';
import { describeWith } from '../harness/parts.ts';
import { gatehouse } from '../harness/processes.ts';
import { serve } from '../harness/webhooks.ts';

/** `messy` sorts before the others, so a list that ends at one of its objects misses theirs. */
const NAMESPACES = ['messy', 'messy-child', 'parent', 'shop'];
const LARGE_MAPS = 200;
const COPIED_MAPS = 20;
const DENSE_WIDGETS = 3;
const DEFAULT_MEMORY_MB = { 'hnc-reconcile': 512, audit: 1024, 'haproxy-publish': 1769 };

const resources = [
  { resource: 'configmaps' },
  { group: Widget.group, resource: Widget.plural, kind: Widget.kind },
];
const functions = {
  // The bypass spares the job's own large writes a review each.
  hnc: {
    params: { resources, bypassGroup: 'system:serviceaccounts' },
    timeoutSeconds: 30,
    // A pass then has nine minutes, so that a slow machine fails nothing.
    everyMinutes: 10,
  },
  'unique-ingress-host': { timeoutSeconds: 30 },
  named: { use: './named.ts', timeoutSeconds: 30 },
  audit: {},
  'haproxy-publish': { params: { leaveOutRejected: true } },
};
const files = {
  'named.ts': `import { ConfigMap, defineResource, defineValidator, Pod, Role } from 'gatehouse';
    const Widget = defineResource(${JSON.stringify(Widget)});
    export default defineValidator({
      on: [ConfigMap, Pod, Role, Widget],
      failurePolicy: 'Ignore',
      validate({ name, deny }) { if (name.startsWith('bad')) deny('metadata.name', 'is bad'); },
    });`,
};

const repeat = (count, make) => Array.from({ length: count }, (_, at) => make(at));
const withHosts = (...hosts) => ({ spec: { rules: hosts.map((host) => ({ host })) } });

async function makeAMess(cluster) {
  const put = (resource, name, rest, managedFields) =>
    store(cluster, resource, { namespace: 'messy', name, managedFields }, rest);
  await put(ConfigMap, 'bad-deep', {}, deepestFields());
  await put(Pod, 'bad-deep', { spec: pod('').spec }, deepestFields());
  await put(Role, 'deep', {}, deepestFields());
  await put(Service, 'deep', { spec: service('').spec }, deepestFields());
  await put(Ingress, 'deep', withHosts('deep.example'), deepestFields());
  await put(Widget, 'bad-deep', { spec: deepestValue(500) });
  await put(Widget, 'deep', { spec: deepestValue() });
  for (let at = 0; at < LARGE_MAPS; at++) {
    await put(ConfigMap, `large-${at}`, { data: { text: 'x'.repeat(900_000) } });
  }
  // The server writes each of these characters as six.
  await put(ConfigMap, 'escaped', { data: { text: '<'.repeat(1_048_000) } });
  for (let at = 0; at < DENSE_WIDGETS; at++)
    await put(Widget, `dense-${at}`, { spec: densestValue });
  await put(Ingress, 'wide', withHosts(...repeat(60_000, (at) => `h${at}.example`)));
  const routes = repeat(300, (at) => ({ path: `/${at}/${'x'.repeat(4_000)}` }));
  await put(Ingress, 'long', { spec: ingress('long', { routes }).spec });
  for (const character of ['\u0001', '<', '>']) await put(Role, character.repeat(300_000));
  for (let at = 0; at < 3; at++) await storeRoleNamed(cluster, 'messy', [0xff, 0x30 + at]);
}

describeWith(
  ['kubernetes', 'haproxy'],
  'with the worst that a server stores in one namespace',
  () => {
    let cluster;
    let client;
    let proxy;
    let stack;
    const namesIn = async (resource, namespace) =>
      (await client.list(resource, { namespace, metadataOnly: true })).map(
        (one) => one.metadata.name,
      );
    const linesOf = (name) =>
      stack.logs.map((line) => JSON.parse(line)).filter((line) => line.function === name);

    async function runWithinMemory(job) {
      const { error, megabytes } = await runMeasured(stack, job);
      if (process.env.SHOW_MEMORY) console.log(`${job}: ${megabytes} MB at its peak`);
      expect(megabytes).toBeLessThan(DEFAULT_MEMORY_MB[job]);
      return error;
    }

    beforeAll(async () => {
      cluster = await startCluster();
      ({ client } = cluster);
      for (const name of NAMESPACES) await client.create(Namespace, { metadata: { name } });
      await defineWidgets(cluster);
      await vi.waitFor(() => client.list(Widget), 30_000);
      await makeAMess(cluster);
      const shop = (name) => ({ namespace: 'shop', name });
      await store(cluster, ConfigMap, shop('bad-map'));
      await store(cluster, Role, shop('bad-role'));
      await store(cluster, Widget, shop('bad-widget'));
      await store(cluster, Pod, shop('bad-pod'), { spec: pod('').spec });
      await store(cluster, Ingress, shop('clash'), withHosts('deep.example'));
      await client.create(Ingress, ingress('shop', { namespace: 'shop' }));
      await client.create(Service, service('web', { namespace: 'shop' }));
      await client.create(Service, service('web', { namespace: 'messy' }));
      const leftOver = { 'hnc.x-k8s.io/inherited-from': 'parent' };
      const { metadata, ...binding } = bindingOf(shop('revoked'), 'former', 'admin');
      const hidden = { ...metadata, labels: leftOver, managedFields: deepestFields() };
      await store(cluster, RoleBinding, hidden, binding);

      proxy = await startApiProxy(cluster);
      stack = await serve({ functions }, { cluster, files, accountFor: proxy.accountFor });
      await client.create(TemplateConfig, exampleConfig());
      await client.create(HierarchyConfiguration, hierarchyOf('shop', { parent: 'parent' }));
      const config = objectOf(
        HNCConfiguration,
        { name: 'config' },
        {
          spec: { resources: resources.map(({ group, resource }) => ({ group, resource })) },
        },
      );
      await client.create(HNCConfiguration, config);
    }, 400_000);
    afterAll(async () => {
      await stack?.close();
      await Promise.all([proxy?.close(), cluster?.stop()]);
    });

    test('the server stores nothing deeper than these objects', async () => {
      const metadata = { namespace: 'messy', name: 'deeper' };
      const answers = [
        await tryToStore(cluster, ConfigMap, { ...metadata, managedFields: deepestFields(9_996) }),
        await tryToStore(cluster, Widget, metadata, { spec: deepestValue(10_000) }),
      ];
      for (const { body } of answers) expect(body).toContain('exceeded max depth');
    });

    test('a list gets past every name, even one that ends a page', async () => {
      const roles = await client.list(Role, { pageSize: 1, metadataOnly: true });
      const names = roles.map(({ metadata }) => metadata.name.slice(0, 8));
      expect(names).toEqual(expect.arrayContaining(['<<<<<<<<', '>>>>>>>>', 'deep', 'bad-role']));
    });

    test('deep managedFields hide neither a host nor a request from a webhook', async () => {
      const claim = (name, host) =>
        verdictOf(
          client.create(Ingress, { metadata: { namespace: 'shop', name }, ...withHosts(host) }),
        );
      expect(await claim('free', 'free.example')).toEqual({ code: 200 });
      expect((await claim('taken', 'deep.example')).message).toContain('is taken by an Ingress in');
      const metadata = { namespace: 'messy', name: 'bad-new', managedFields: deepestFields(600) };
      const { status, body } = await tryToStore(cluster, Pod, metadata, { spec: pod('').spec });
      expect([status, body]).toEqual([403, expect.stringContaining('metadata.name: is bad')]);
    });

    test('hnc-reconcile revokes and copies, and reads no content of a namespace in no tree', async () => {
      const source = (name) => ({ namespace: 'parent', name });
      await client.create(RoleBinding, bindingOf(source('granted'), 'current', 'view'));
      await client.create(ConfigMap, { metadata: source('region'), data: { name: 'north' } });
      const { result, calls } = await proxy.during(() => runWithinMemory('hnc-reconcile'));
      expect(result).toBeUndefined();
      expect(await namesIn(RoleBinding, 'shop')).toEqual(['granted']);
      expect(await namesIn(ConfigMap, 'shop')).toEqual(['bad-map', 'region']);
      const ofMaps = calls.filter(({ url }) => url.includes('/configmaps'));
      expect(ofMaps.reduce((sum, { bytes }) => sum + bytes, 0)).toBeLessThan(900_000);
    });

    const DENIED = [
      'ConfigMap messy/bad-deep',
      'ConfigMap shop/bad-map',
      'Ingress messy/deep',
      'Ingress shop/clash',
      'Pod messy/bad-deep',
      'Pod shop/bad-pod',
      'Role shop/bad-role',
      'Widget messy/bad-deep',
      'Widget shop/bad-widget',
    ];
    function expectFindings(results) {
      const describe = ({ kind, namespace, name }) => `${kind} ${namespace}/${name}`;
      const denied = results.filter(({ verdict }) => verdict === 'deny');
      expect(denied.map(describe).sort()).toEqual(DENIED);
      const unjudged = results.filter(({ reason }) => reason?.includes('nested too deeply'));
      expect(new Set(unjudged.map(describe))).toEqual(new Set(['Widget messy/deep']));
      for (const { verdict } of unjudged) expect(verdict).toBe('skip');
    }

    test('the audit job judges the others, names the one, and publishes its totals', async () => {
      expect(await runWithinMemory('audit')).toBeUndefined();
      const lines = linesOf('audit');
      expectFindings(
        lines.filter(({ message }) => message === 'finding').map(({ fields }) => fields),
      );
      expect(lines.find(({ event }) => event === 'metrics').AuditDenials).toBe(DENIED.length);
    }, 300_000);

    test("`audit` does the same, in a heap of a function's size", async () => {
      const flags = ['-o', 'json', '--config', stack.file, '--kubeconfig', cluster.kubeconfig];
      const env = { NODE_OPTIONS: '--max-old-space-size=512' };
      const { code, stdout } = await gatehouse(['audit', ...flags], { env });
      const { results, problems } = JSON.parse(stdout);
      expect([code, problems]).toEqual([1, undefined]);
      expectFindings(results);
    }, 300_000);

    test('haproxy-publish serves the others, and names the Ingress that does not fit', async () => {
      expect(await runWithinMemory('haproxy-publish')).toMatch(
        /the rest was published: phase size.*repair Ingress messy\/long$/s,
      );
      const { data } = await client.get(Secret, { namespace: 'haproxy', name: 'haproxy-output' });
      expect(atob(data['routes.map'])).toContain('shop.example.com/ ');
    });

    test('as a parent, it has what can be copied copied, and the rest named', async () => {
      await client.create(HierarchyConfiguration, hierarchyOf('messy-child', { parent: 'messy' }));
      await client.patch(
        ConfigMap,
        { namespace: 'parent', name: 'region' },
        { data: { name: 'south' } },
      );
      // The API server needs minutes to store copies of them all.
      for (let at = COPIED_MAPS; at < LARGE_MAPS; at++)
        await client.delete(ConfigMap, { namespace: 'messy', name: `large-${at}` });
      expect(await runWithinMemory('hnc-reconcile')).toBeUndefined();
      const { data } = await client.get(ConfigMap, { namespace: 'shop', name: 'region' });
      expect(data).toEqual({ name: 'south' });
      const maps = await namesIn(ConfigMap, 'messy-child');
      expect(maps.filter((name) => name.startsWith('large-'))).toHaveLength(COPIED_MAPS);
      expect(await namesIn(Widget, 'messy-child')).toHaveLength(DENSE_WIDGETS);
      const messages = linesOf('hnc-reconcile').map(({ message = '' }) => message);
      expect(messages).toContain('cannot copy Widget messy/deep: it is nested too deeply');
      const events = await client.list(Event, { namespace: 'messy' });
      expect(events.map(({ reason }) => reason)).toContain('CannotPropagateObject');
      expect(Math.max(...messages.map(({ length }) => length))).toBeLessThan(4_200);
    }, 300_000);

    test("a tenant's look-alikes neither stop a prune nor cost a function its stored account", async () => {
      const labels = { 'gatehouse.dev/deployment': 'other' };
      const own = { namespace: 'gatehouse-other', name: 'retired', labels };
      await client.create(Namespace, { metadata: { name: own.namespace } });
      await client.create(ServiceAccount, { metadata: own });
      const lookAlike = { namespace: 'messy', labels, managedFields: deepestFields() };
      await store(cluster, ServiceAccount, { ...lookAlike, name: 'in-use' });
      await store(cluster, Role, { namespace: 'messy', labels, name: '^'.repeat(400_000) });
      const installation = { client, deployment: 'other', report() {} };
      const deleted = [];
      const secrets = { delete: async (name) => deleted.push(name) };
      await deleteStoredAccounts(
        { secrets, stack: 'other' },
        installation,
        'prod',
        await prunePrerequisites(installation, []),
      );
      expect(deleted).toEqual(['gatehouse/other/accounts/retired/prod']);
    });
  },
);
