import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { packagePath } from '../../infra/package-root.ts';
import { ConfigMap, Namespace, NetworkPolicy, Secret, ServiceAccount } from '../../shared/index.ts';
import { configMap } from '../harness/admission-policies.ts';
import { startCluster } from '../harness/cluster.ts';
import { deployment, namespace } from '../harness/objects.ts';
import { describeWith } from '../harness/parts.ts';
import { serve } from '../harness/webhooks.ts';

const EXAMPLE = packagePath('examples/kyverno/policies');
const JOB = 'existing-generate';

const COPIES = `
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: { name: copies }
spec:
  rules:
    - name: pull-secret
      match: { any: [{ resources: { kinds: [Namespace], selector: { matchLabels: { pulls: 'yes' } } } }] }
      generate:
        apiVersion: v1
        kind: Secret
        name: pull
        namespace: '{{ request.object.metadata.name }}'
        synchronize: true
        generateExisting: true
        clone: { namespace: default, name: pull }
    - name: welcome
      match: { any: [{ resources: { kinds: [Namespace], operations: [CREATE] } }] }
      context: [{ name: major, apiCall: { urlPath: /version, jmesPath: major } }]
      generate:
        apiVersion: v1
        kind: ConfigMap
        name: welcome
        namespace: '{{ request.object.metadata.name }}'
        data: { data: { to: '{{ request.object.metadata.name }}', major: '{{ major }}' } }
---
apiVersion: kyverno.io/v1
kind: Policy
metadata: { name: borrow, namespace: older }
spec:
  rules:
    - name: borrow
      match: { any: [{ resources: { kinds: [ConfigMap], names: [wish] } }] }
      generate:
        apiVersion: v1
        kind: Secret
        name: borrowed
        namespace: older
        clone: { namespace: '{{ request.object.data.from }}', name: pull }
---
apiVersion: policies.kyverno.io/v1
kind: NamespacedGeneratingPolicy
metadata: { name: fallback, namespace: older }
spec:
  evaluation: { synchronize: { enabled: true } }
  matchConstraints:
    resourceRules: [{ apiGroups: [''], apiVersions: [v1], resources: [configmaps], operations: [CREATE] }]
  matchConditions:
    - { name: none-yet, expression: "resource.List('v1', 'serviceaccounts').items.all(one, one.metadata.name == 'default')" }
  generate:
    - template: { value: '{ apiVersion: v1, kind: ServiceAccount, metadata: { name: fallback } }' }
`;

const MUTATIONS = `
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: { name: add-shipper }
spec:
  rules:
    - name: append
      match: { any: [{ resources: { kinds: [Pod], operations: [CREATE] } }] }
      mutate:
        patchesJson6902: '- { op: add, path: /spec/containers/-, value: { name: shipper, image: "shipper:1" } }'
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: { name: mark-pulls }
spec:
  rules:
    - name: label
      match: { any: [{ resources: { kinds: [Pod], namespaceSelector: { matchLabels: { pulls: 'yes' } } } }] }
      mutate: { patchStrategicMerge: { metadata: { labels: { pulls: 'yes' } } } }
`;

const files = Object.fromEntries([
  ...readdirSync(EXAMPLE).map((name) => [`policies/${name}`, readFileSync(join(EXAMPLE, name))]),
  ['policies/copies.yaml', COPIES],
  ['policies/mutations.yaml', MUTATIONS],
]);
const latest = { containers: [{ name: 'app', image: 'nginx:latest' }] };
const service = (name, type, labels) => ({
  apiVersion: 'v1',
  kind: 'Service',
  metadata: { name, labels },
  spec: { type, ports: [{ port: 443 }] },
});
const base64 = (text) => Buffer.from(text).toString('base64');
const pullSecret = (namespace, password) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { namespace, name: 'pull' },
  data: { password: base64(password) },
});

describeWith(['kubernetes'], "Kyverno's ClusterPolicies", () => {
  let cluster, client, served;
  const create = (input, ...flags) =>
    cluster.kubectl(['create', '--dry-run=server', '-f', '-', ...flags], { input });

  beforeAll(async () => {
    cluster = await startCluster();
    ({ client } = cluster);
    await cluster.apply([
      ...['older', 'taken'].map((name) => namespace(name, { pulls: 'yes' })),
      namespace('kube-system', { pulls: 'yes' }),
      pullSecret('default', 'first-password'),
      pullSecret('taken', 'their-own'),
    ]);
    const config = { functions: { existing: { use: './policies', sendSecrets: true } } };
    served = await serve(config, { cluster, files, wake: true });
  });
  afterAll(async () => {
    await served?.close();
    await cluster?.stop();
  });

  test('a pattern for Pods denies a Deployment', async () => {
    expect((await create(deployment('web', latest))).stderr).toContain(
      'existing/pinned-images: autogen-no-latest: validation error: Give each image a version other than latest. rule autogen-no-latest failed at path /spec/template/spec/containers/0/image/',
    );
    expect(await create(deployment('web'))).toMatchObject({ code: 0, stderr: '' });
  });

  test('an exception exempts', async () => {
    expect(await create(deployment('preview-7', latest))).toMatchObject({ code: 0, stderr: '' });
  });

  test('a mutation patches, and keeps a value that is there', async () => {
    const teamOf = async (labels) =>
      (await create(service('web', 'ClusterIP', labels), '-o=jsonpath={.metadata.labels.team}'))
        .stdout;
    expect([await teamOf(), await teamOf({ team: 'shop' })]).toEqual(['default', 'shop']);
  });

  test('a container is appended once, although another policy edits the Pod after it', async () => {
    await cluster.apply({
      apiVersion: 'v1',
      kind: 'ServiceAccount',
      metadata: { name: 'default', namespace: 'older' },
    });
    const shown = '-o=jsonpath={.metadata.labels.pulls} {.spec.containers[*].name}';
    const run = ['run', 'web', '-n=older', '--image=nginx:1.29', '--dry-run=server', shown];
    expect(await cluster.kubectl(run)).toMatchObject({ stdout: 'yes web shipper', stderr: '' });
  });

  test('an apiCall reads the cluster, by an account that may do no more', async () => {
    await cluster.apply(service('front', 'LoadBalancer'));
    expect((await create(service('second', 'LoadBalancer'))).stderr).toContain(
      'front is the load balancer of this namespace; use an Ingress.',
    );
    const roles = served
      .release()
      .prerequisites.filter(({ rules, metadata }) => rules && metadata.name.includes('validator'));
    expect(roles.flatMap(({ rules }) => rules)).toEqual([
      { apiGroups: [''], resources: ['services'], verbs: ['list'] },
    ]);
  });

  describe('generate', () => {
    const eventually = (read) => expect.poll(read, { timeout: 60_000, interval: 200 });
    const policyIn = (namespace) => client.get(NetworkPolicy, { namespace, name: 'deny-ingress' });
    const welcomeIn = (namespace) => client.get(ConfigMap, { namespace, name: 'welcome' });
    const passwordIn = async (namespace) =>
      (await client.get(Secret, { namespace, name: 'pull' }))?.data.password;
    async function wholePass() {
      await served.schedule(JOB);
      await vi.waitUntil(() => served.isAsleep(JOB), 60_000);
    }

    test('a new namespace gets its objects, without the schedule', async () => {
      expect((await cluster.kubectl(['create', 'namespace', 'shop'])).code).toBe(0);
      await eventually(() => policyIn('shop')).toMatchObject({
        spec: { policyTypes: ['Ingress'] },
      });
      await eventually(() => welcomeIn('shop')).toMatchObject({ data: { to: 'shop', major: '1' } });
    });

    test('what is synchronized is put back, and what is not stays deleted', async () => {
      await client.delete(ConfigMap, { namespace: 'shop', name: 'welcome' });
      const edit = { spec: { policyTypes: ['Egress'] } };
      await client.patch(NetworkPolicy, { namespace: 'shop', name: 'deny-ingress' }, edit);
      await eventually(() => policyIn('shop')).toMatchObject({
        spec: { policyTypes: ['Ingress'] },
      });
      await wholePass();
      expect(await welcomeIn('shop')).toBeUndefined();
    });

    test('only generateExisting reaches an older namespace, and nothing an exempt one', async () => {
      expect(await passwordIn('older')).toBe(base64('first-password'));
      expect([await policyIn('older'), await welcomeIn('older')]).toEqual([undefined, undefined]);
      expect(await passwordIn('kube-system')).toBeUndefined();
    });

    test("nothing is generated in the namespace of the functions' tokens", async () => {
      const home = 'gatehouse-platform';
      await client.patch(Namespace, { name: home }, { metadata: { labels: { pulls: 'yes' } } });
      await wholePass();
      expect([await policyIn(home), await passwordIn(home)]).toEqual([undefined, undefined]);
    });

    test('marks that a user has copied neither doom an object nor spare a trigger', async () => {
      const { metadata, ...content } = await policyIn('shop');
      const { labels, annotations } = metadata;
      const copy = { namespace: 'shop', name: 'mine' };
      await cluster.apply([
        { ...content, metadata: { ...copy, labels, annotations } },
        namespace('marked', labels),
      ]);
      await wholePass();
      expect(await client.get(NetworkPolicy, copy)).toBeDefined();
      expect(await policyIn('marked')).toBeDefined();
    });

    test('an object that is made only if there is none is not deleted for being there', async () => {
      await cluster.apply(configMap({ namespace: 'older', name: 'wish' }, { from: 'default' }));
      const made = () => client.get(ServiceAccount, { namespace: 'older', name: 'fallback' });
      await eventually(made).toBeDefined();
      const before = await made();
      await wholePass();
      expect(await made()).toEqual(before);
    });

    test("a namespaced Policy cannot use another rule's right to read a Secret", async () => {
      expect(served.logs.join('\n')).toContain("it reads secrets outside the policy's namespace");
      expect(await client.get(Secret, { namespace: 'older', name: 'borrowed' })).toBeUndefined();
    });

    test('a clone follows its source, and goes when its trigger no longer matches', async () => {
      await cluster.apply(pullSecret('default', 'second-password'));
      await eventually(() => passwordIn('older')).toBe(base64('second-password'));
      for (const name of ['older', 'taken'])
        await client.patch(Namespace, { name }, { metadata: { labels: { pulls: null } } });
      await eventually(() => passwordIn('older')).toBeUndefined();
    });

    test("somebody else's object is never touched, and no Secret is logged", async () => {
      await wholePass();
      expect(await passwordIn('taken')).toBe(base64('their-own'));
      const log = served.logs.join('\n');
      expect(log).toContain('left alone, because this rule did not make it');
      for (const value of ['first-password', base64('first-password')])
        expect(log).not.toContain(value);
    });
  });
});
