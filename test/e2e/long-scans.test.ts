import { afterAll, beforeAll, expect, test } from 'vitest';
import podSecurity from '../../functions/pod-security/index.ts';
import { auditCluster } from '../../infra/check/audit.ts';
import { createClusterClient } from '../../shared/cluster/client.ts';
import {
  ConfigMap,
  defineValidator,
  Ingress,
  Namespace,
  ReplicaSet,
  Role,
} from '../../shared/index.ts';
import { bindPolicy } from '../../shared/policy/bind.ts';
import { startCluster } from '../harness/cluster.ts';
import { verdictOf } from '../harness/hnc.ts';
import { describeWith } from '../harness/parts.ts';
import { gatehouse } from '../harness/processes.ts';
import { serve } from '../harness/webhooks.ts';
import { workload } from '../harness/workloads.ts';

const MAPS = 250;

describeWith(['kubernetes'], 'policies that read a whole kind', () => {
  let cluster;
  let stack;

  beforeAll(async () => {
    cluster = await startCluster({
      flags: ['--etcd-compaction-interval=1s', '--watch-cache=false'],
    });
    for (const name of ['one', 'two'])
      await cluster.client.create(Namespace, { metadata: { name } });
    const entry = { params: { perIngressClass: true }, timeoutSeconds: 30 };
    stack = await serve({ functions: { 'unique-ingress-host': entry } }, { cluster });
  });
  afterAll(() => stack?.close().finally(cluster.stop));

  test('an audit goes on when its continue token has expired, and `list` does not', async () => {
    for (let at = 0; at < MAPS; at++) {
      await cluster.client.create(ConfigMap, { metadata: { namespace: 'one', name: `map-${at}` } });
    }
    const expired = new Set();
    const failed = [];
    /** Holds back each list's first `continue` until etcd has compacted its snapshot away. */
    async function transport(call, signal) {
      const status = async () => {
        const metadata = { namespace: 'two', generateName: 'write-' };
        await cluster.client.create(ConfigMap, { metadata });
        return (await cluster.transport(call, signal)).status;
      };
      if (call.path.includes('continue=') && expired.size === 0) {
        await expect.poll(status, { interval: 500, timeout: 60_000 }).toBe(410);
        expired.add(call.path);
      }
      const answer = await cluster.transport(call, signal);
      if (answer.status !== 200) failed.push(answer.status);
      return answer;
    }
    const client = createClusterClient(transport, new AbortController().signal);
    const bound = bindPolicy(defineValidator({ on: [ConfigMap], validate() {} }));
    const policies = [{ name: 'any', bound, filter: {}, mode: 'enforce' }];
    const simulators = [{ place: { deployment: 'platform', cluster: 'prod' }, policies }];
    const names = [];
    for await (const entry of auditCluster(
      { client, transport },
      { simulators, namespace: 'one' },
    )) {
      names.push(entry.name ?? entry.message);
    }
    expect([names.length, new Set(names).size, failed]).toEqual([MAPS, MAPS, [410]]);

    expired.clear();
    const whole = client.list(ConfigMap, { namespace: 'one', pageSize: 200 });
    await expect(whole).rejects.toMatchObject({ status: 410 });
  });

  test('an audit says where it had to leap over a name, and counts no owned ReplicaSet as a pass', async () => {
    const inTwo = (name, more) => ({ namespace: 'two', name, ...more });
    const long = 'z'.repeat(6000);
    const names = [...Array.from({ length: 199 }, (_, at) => `role-${at}`), `${long}1`, `${long}2`];
    for (const name of names) await cluster.client.create(Role, { metadata: inTwo(name) });
    const owner = {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      name: 'web',
      uid: 'a',
      controller: true,
    };
    const metadata = inTwo('owned', { ownerReferences: [owner] });
    await cluster.client.create(ReplicaSet, { ...workload('ReplicaSet'), metadata });
    const policies = [defineValidator({ on: [Role], validate() {} }), podSecurity].map(
      (policy, at) => ({
        name: `policy-${at}`,
        bound: bindPolicy(policy),
        filter: {},
        mode: 'enforce',
      }),
    );
    const simulators = [{ place: { deployment: 'platform', cluster: 'prod' }, policies }];
    const skips = [];
    for await (const { kind, results } of auditCluster(cluster, { simulators, namespace: 'two' })) {
      if (results[0].verdict !== 'pass')
        skips.push([kind, results[0].unanswered, results[0].reason]);
    }
    expect(skips.sort()).toEqual([
      ['ReplicaSet', undefined, expect.stringContaining('a controller owns it')],
      ['Role', 'not-run', expect.stringContaining('any that begin like it')],
    ]);
  });

  const claim = (namespace, name, host, ingressClassName) =>
    verdictOf(
      cluster.client.create(Ingress, {
        metadata: { namespace, name },
        spec: { ingressClassName, rules: [{ host }] },
      }),
    );
  const change = (namespace, name, patch) =>
    verdictOf(cluster.client.patch(Ingress, { namespace, name }, patch));

  test('a host can be in two classes, and neither Ingress can cross to the other', async () => {
    expect(await claim('one', 'public', 'shop.example', 'public')).toEqual({ code: 200 });
    expect(await claim('two', 'internal', 'shop.example', 'internal')).toEqual({ code: 200 });
    const annotations = { 'kubernetes.io/ingress.class': 'public' };
    const crossings = [
      await claim('two', 'rival', 'shop.example', 'public'),
      await claim('two', 'classless', 'shop.example'),
      await change('two', 'internal', { spec: { ingressClassName: 'public' } }),
      await change('two', 'internal', { spec: { ingressClassName: null } }),
      await change('two', 'internal', { metadata: { annotations } }),
    ];
    expect(crossings.map(({ code }) => code)).toEqual([403, 403, 403, 403, 403]);
  });

  test('an Ingress that is being deleted frees its host, and can take no other', async () => {
    await claim('one', 'going', 'old.example', 'public');
    await change('one', 'going', { metadata: { finalizers: ['example.com/hold'] } });
    expect((await claim('two', 'heir', 'old.example', 'public')).code).toBe(403);
    await cluster.client.delete(Ingress, { namespace: 'one', name: 'going' });
    expect(await claim('two', 'heir', 'old.example', 'public')).toEqual({ code: 200 });
    const spec = { rules: [{ host: 'shop.example' }] };
    expect((await change('one', 'going', { spec })).code).toBe(403);

    const flags = ['-o', 'json', '--config', stack.file, '--kubeconfig', cluster.kubeconfig];
    const { results } = JSON.parse((await gatehouse(['audit', ...flags])).stdout);
    expect(Object.fromEntries(results.map(({ name, verdict }) => [name, verdict]))).toEqual({
      going: 'skip',
      heir: 'warn',
      internal: 'pass',
      public: 'pass',
    });
  });
});
