import { describe, expect, test, vi } from 'vitest';
import {
  HierarchicalResourceQuota,
  HierarchyConfiguration,
  SubnamespaceAnchor,
} from '../../../functions/hnc/api/kinds.ts';
import { CounterStatus } from '../../../functions/hnc/quota/counters.ts';
import { faultOfLimit } from '../../../functions/hnc/quota/limits.ts';
import { Event } from '../../../functions/hnc/reconcile/events.ts';
import { callApi, pathOf } from '../../../shared/cluster/api.ts';
import {
  ClusterRoleBinding,
  ConfigMap,
  Namespace,
  Pod,
  ResourceQuota,
  Role,
  RoleBinding,
  Service,
} from '../../../shared/index.ts';
import { ALLOWED, bindingOf, denied, objectOf, useHnc, verdictOf } from '../../harness/hnc.ts';
import { describeWith } from '../../harness/parts.ts';

const SOON = { timeout: 90_000, interval: 200 };
const COUNTER = 'hrq.hnc.x-k8s.io';

// Every effect here comes from a wake: the schedule never calls.
describeWith(['kubernetes', 'controllers'], 'hierarchical quotas', () => {
  const hnc = useHnc({
    controllers: 'resourcequota,namespace',
    asServiceAccounts: true,
    wake: true,
    params: { quotas: true },
    // The API server is a member of this group.
    exemptions: [{ reason: 'break glass', names: [COUNTER], groups: ['system:masters'] }],
  });
  const { plant, place } = hnc;
  const counterIn = (namespace) => hnc.admin.get(ResourceQuota, { namespace, name: COUNTER });
  const limit = (namespace, hard, client = hnc.admin) => {
    const quota = objectOf(HierarchicalResourceQuota, { namespace, name: 'q' }, { spec: { hard } });
    return verdictOf(client.apply(HierarchicalResourceQuota, quota, 'test'));
  };
  const statusIn = async (namespace) =>
    (await hnc.admin.get(HierarchicalResourceQuota, { namespace, name: 'q' })).status;
  const serviceOf = (namespace, name) => ({
    metadata: { namespace, name },
    spec: { clusterIP: 'None' },
  });
  const serve = (namespace, name = 's') =>
    verdictOf(hnc.admin.create(Service, serviceOf(namespace, name)));
  const dryRun = (resource, body) =>
    callApi(hnc.cluster.transport, AbortSignal.timeout(30_000), {
      method: 'POST',
      path: pathOf(resource, { namespace: body.metadata.namespace }),
      query: { dryRun: 'All' },
      body,
    });

  /** Until Kubernetes counts these in each namespace, and the API server has had time to hear of it. */
  async function untilCounted(hard, ...namespaces) {
    for (const namespace of namespaces) {
      const counted = async () => (await counterIn(namespace))?.status;
      await expect.poll(counted, SOON).toMatchObject({ hard, used: expect.anything() });
    }
    await vi.waitUntil(() => hnc.stack.isAsleep('hnc-reconcile'), SOON);
  }

  test("the second child's Service is denied, and allowed once the first is deleted", async () => {
    const { a, b, c } = await plant('a>b, a>c');
    await limit(a, { services: 1 });
    await untilCounted({ services: '1' }, a, b, c);
    expect(await serve(b)).toEqual(ALLOWED);
    const words = `exceeded hierarchical quota ${a}/q: services is limited to 1, the subtree uses 1, and this needs 1 more; release some, or have the limit raised`;
    expect([await serve(c), await serve(a)]).toEqual([denied(403, words), denied(403, words)]);
    // Kubernetes charges a dry run to nothing, so only the namespace's own counter sees it.
    await dryRun(Service, serviceOf(c, 's'));

    await expect
      .poll(() => statusIn(a), SOON)
      .toMatchObject({ hard: { services: '1' }, used: { services: '1' } });
    const { stdout } = await hnc.cluster.kubectl(['get', 'hrq', '-n', a]);
    expect(stdout).toContain('services: 1/1');

    await hnc.admin.delete(Service, { namespace: b, name: 's' });
    await expect.poll(async () => (await statusIn(a)).used, SOON).toEqual({ services: '0' });
    expect(await serve(c)).toEqual(ALLOWED);
  });

  test("Pods add up, under the tightest of their ancestors' limits", async () => {
    const { a, b, c, d } = await plant('a>b>c, a>d');
    await limit(a, { 'requests.cpu': '1', 'limits.memory': '1Gi' });
    await limit(b, { 'requests.cpu': '600m', 'limits.memory': '2Gi' });
    await untilCounted({ 'requests.cpu': '600m', 'limits.memory': '1Gi' }, b, c);
    await untilCounted({ 'requests.cpu': '1' }, d);
    function run(namespace, cpu, memory) {
      const resources = { requests: { cpu }, limits: { memory } };
      const spec = { containers: [{ name: 'app', image: 'app', resources }] };
      return verdictOf(hnc.admin.create(Pod, { metadata: { namespace, generateName: 'p' }, spec }));
    }
    expect(await run(c, '400m', '512Mi')).toEqual(ALLOWED);
    expect(await run(b, '300m', '1Mi')).toEqual(denied(403, `${b}/q: requests.cpu is limited to`));
    expect(await run(d, '300m', '600Mi')).toEqual(
      denied(403, 'limits.memory is limited to 1Gi, the subtree uses 512Mi, and this needs 600Mi'),
    );
    expect(await run(d, '600m', '512Mi')).toEqual(ALLOWED);
  });

  test('a new subnamespace is counted, use follows a move, and a deleted quota leaves nothing', async () => {
    const { a, b } = await plant('a, b');
    await serve(b);
    await limit(a, { services: 1 });
    const anchor = objectOf(SubnamespaceAnchor, { namespace: a, name: 'fresh' });
    await hnc.admin.create(SubnamespaceAnchor, anchor);
    expect(await place(b, { parent: a })).toEqual(ALLOWED);
    await untilCounted({ services: '1' }, 'fresh', b);
    expect(await serve('fresh')).toEqual(denied(403, 'the subtree uses 1'));
    await place(b, {});
    await expect.poll(() => counterIn(b), SOON).toBeUndefined();
    expect(await serve('fresh')).toEqual(ALLOWED);

    await hnc.admin.delete(SubnamespaceAnchor, anchor.metadata);
    await expect.poll(() => hnc.admin.get(Namespace, { name: 'fresh' }), SOON).toBeUndefined();
    expect(await serve(a)).toEqual(ALLOWED);
    await hnc.admin.delete(HierarchicalResourceQuota, { namespace: a, name: 'q' });
    await expect.poll(() => counterIn(a), SOON).toBeUndefined();
  });

  test('a copy that would pass a limit is an Event, and no failure of the job', async () => {
    const { a, b } = await plant('a>b');
    const hard = { 'count/roles.rbac.authorization.k8s.io': '1' };
    await limit(a, hard);
    await untilCounted(hard, a, b);
    await hnc.admin.create(Role, { metadata: { namespace: a, name: 'r' } });
    await expect
      .poll(() => hnc.admin.list(Event, { namespace: b }), SOON)
      .toMatchObject([{ message: expect.stringContaining(`exceeded hierarchical quota ${a}/q`) }]);
    expect(await hnc.reconcile(() => {})).toMatchObject({ error: undefined });
    // The charge for a copy must not start the pass that would try it again.
    const wakes = hnc.stack.logs
      .map((line) => JSON.parse(line))
      .filter(({ event, namespace }) => event === 'wake' && [a, b].includes(namespace));
    expect(wakes.map(({ kind }) => kind)).toContain('Role');
    expect(wakes.map(({ user }) => user)).not.toContain('system:apiserver');
    await hnc.admin.delete(Role, { namespace: a, name: 'r' });
  });

  test('a tenant with every right in its namespace cannot slip out', async () => {
    const { a, b, c } = await plant('a>b, c');
    await limit(a, { services: 1 });
    for (const namespace of [b, c]) {
      await hnc.admin.create(
        RoleBinding,
        bindingOf({ namespace, name: 'all' }, 'tenant', 'cluster-admin'),
      );
    }
    await untilCounted({ services: '1' }, a, b);
    const { tenant } = hnc;
    const counter = { namespace: b, name: COUNTER };
    const forged = { namespace: c, name: COUNTER, labels: (await counterIn(b)).metadata.labels };
    for (const write of [
      () => tenant.delete(ResourceQuota, counter),
      () => tenant.patch(ResourceQuota, counter, { spec: { hard: null } }),
      () => tenant.patch(ResourceQuota, counter, { metadata: { labels: null } }),
      () => tenant.patch(CounterStatus, counter, { status: { hard: null } }),
      () => tenant.create(ResourceQuota, { metadata: forged }),
    ]) {
      expect(await verdictOf(write())).toEqual(denied(403, "counts this namespace's use"));
    }
    const all = ['delete', '--raw', `/api/v1/namespaces/${b}/resourcequotas`];
    expect((await hnc.cluster.kubectl(all, { user: 'tenant' })).stderr).toContain(COUNTER);
    const own = tenant.create(ResourceQuota, { metadata: { namespace: b, name: 'own' } });
    expect(await verdictOf(own)).toEqual(ALLOWED);
    const leaving = tenant.delete(HierarchyConfiguration, { namespace: b, name: 'hierarchy' });
    expect(await verdictOf(leaving)).toEqual(denied(401, `a root, and tenant is not an admin of`));

    const ownerReferences = [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'bait', uid: 'a' }];
    const hierarchyIn = (namespace) => ({ namespace, name: 'hierarchy' });
    const owned = tenant.patch(HierarchyConfiguration, hierarchyIn(b), {
      metadata: { ownerReferences },
    });
    expect(await verdictOf(owned)).toEqual(denied(401, 'whose deletion would make'));

    const anchor = objectOf(SubnamespaceAnchor, { namespace: b, name: 'runaway' });
    await hnc.admin.create(SubnamespaceAnchor, anchor);
    await untilCounted({ services: '1' }, 'runaway');
    const held = { metadata: { finalizers: ['example.com/hold'] } };
    await tenant.patch(HierarchyConfiguration, hierarchyIn('runaway'), held);
    await tenant.delete(HierarchyConfiguration, hierarchyIn('runaway'));
    const annotations = { 'hnc.x-k8s.io/subnamespace-of': null };
    const freed = tenant.patch(Namespace, { name: 'runaway' }, { metadata: { annotations } });
    expect(await verdictOf(freed)).toEqual(denied(401, 'tenant is not an admin of'));

    // Someone who may do it in every namespace is let through, and the job undoes it.
    await hnc.admin.create(
      ClusterRoleBinding,
      bindingOf({ name: 'all' }, 'tenant', 'cluster-admin'),
    );
    await expect.poll(() => verdictOf(tenant.delete(ResourceQuota, counter))).toEqual(ALLOWED);
    await untilCounted({ services: '1' }, b);
  });

  test('a namespace whose parent has gone keeps its limits, as it keeps its copies', async () => {
    const { a, b, c } = await plant('a>b>c');
    await limit(a, { services: 1 });
    await untilCounted({ services: '1' }, a, b, c);
    await serve(a);
    const held = { namespace: b, name: 'held' };
    await hnc.admin.create(ConfigMap, { metadata: { ...held, finalizers: ['example.com/hold'] } });
    await hnc.admin.delete(Namespace, { name: b });
    const hierarchy = (namespace = c) =>
      hnc.admin.get(HierarchyConfiguration, { namespace, name: 'hierarchy' });
    await expect.poll(() => hierarchy(b), SOON).toBeUndefined();
    await hnc.reconcile(() => {});
    expect(await counterIn(c)).toBeDefined();
    await hnc.admin.patch(ConfigMap, held, { metadata: { finalizers: null } });
    await expect
      .poll(async () => (await hierarchy()).status?.conditions?.[0].reason, SOON)
      .toBe('ParentMissing');
    await untilCounted({ services: '1' }, c);
    expect(await serve(c)).toEqual(denied(403, `${a}/q`));
  });

  test('when the cluster cannot be read, each counter still holds and use is still released', async () => {
    const { a, b } = await plant('a>b');
    await limit(a, { services: 1 });
    await untilCounted({ services: '1' }, a, b);
    await serve(a);
    async function inTheOutage() {
      expect(await serve(b)).toEqual(ALLOWED);
      await expect(serve(b, 'second')).rejects.toThrow(`exceeded quota: ${COUNTER}`);
      await hnc.admin.delete(Service, { namespace: b, name: 's' });
      const used = async () => (await counterIn(b)).status.used;
      await expect.poll(used, SOON).toEqual({ services: '0' });
    }
    await hnc.proxy.during(inTheOutage, () => 500);
    const reviews = hnc.stack.logs.filter((line) => line.includes('"function":"hnc-quotas"'));
    expect(reviews.join()).toContain('system:apiserver');
    expect(reviews.join()).not.toContain('resourcequota-controller');
  });

  describe('a limit that Kubernetes would refuse', () => {
    test('is denied, or if it was stored, is left out and spoils no other', async () => {
      const { a, b } = await plant('a>b');
      const hard = { roles: 1, pods: '500m', secrets: 3 };
      const { code, message } = await limit(b, hard);
      expect(code).toBe(422);
      expect(message).toContain('spec.hard[roles]: is not something that a quota can limit');
      expect(message).toContain('spec.hard[pods]: is "500m"; use a whole number');
      expect(await limit('kube-system', { pods: 1 })).toEqual(denied(403, 'is excluded'));
      await limit(b, hard, hnc.bypass);
      await limit(a, { services: 1 });
      await untilCounted({ services: '1', secrets: '3' }, b);
      expect((await hnc.admin.list(Event, { namespace: b }))[0]).toMatchObject({
        reason: 'CannotWriteResourceQuota',
        message: expect.stringContaining('is left out'),
      });
    });

    test('is known without asking it', async () => {
      const names = [
        ...['pods', 'roles', 'cpu', 'storage', 'requests.storage', 'limits.storage', 'a/b/c'],
        ...[
          'limits.ephemeral-storage',
          'hugepages-2Mi',
          'limits.hugepages-2Mi',
          'count/jobs.batch',
        ],
        ...['requests.example.com/gpu', 'example.com/gpu', 'services.nodeports', 'hugepages-'],
        'gold.storageclass.storage.k8s.io/requests.storage',
        'kubernetes.io/thing',
      ];
      for (const name of names) {
        for (const value of ['1', '500m', '-1', '9P', 'x']) {
          const metadata = { namespace: 'default', name: 'trial' };
          const trial = dryRun(ResourceQuota, { metadata, spec: { hard: { [name]: value } } });
          const taken = await trial.then(Boolean, () => false);
          expect(!faultOfLimit(name, value), `${name}: ${value}`).toBe(taken);
        }
      }
    });
  });
});
