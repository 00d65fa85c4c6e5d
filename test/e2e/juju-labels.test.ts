import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { postJson } from '../../infra/operate/post.ts';
import { packagePath } from '../../infra/package-root.ts';
import { callApi, pathOf } from '../../shared/cluster/api.ts';
import { createClusterClient } from '../../shared/cluster/client.ts';
import { httpsTransport } from '../../shared/cluster/transport.ts';
import {
  ClusterRole,
  ClusterRoleBinding,
  ConfigMap,
  Namespace,
  Secret,
  ServiceAccount,
} from '../../shared/index.ts';
import { reviewFor } from '../../shared/review/request-for.ts';
import { startApiProxy } from '../harness/api-proxy.ts';
import { startCluster } from '../harness/cluster.ts';
import { describeWith } from '../harness/parts.ts';
import { serve } from '../harness/webhooks.ts';

const example = (name) => readFileSync(packagePath(`examples/juju/${name}`), 'utf8');
const BLOG = {
  namespace: 'blog',
  modelName: 'blog',
  modelUUID: '6f1c2a9e-3b7d-4e58-9a40-c5d2e8b17f03',
};
const APP = 'app.kubernetes.io/name';
const CREATED_BY = 'app.juju.is/created-by';
const MANAGED_BY = 'app.kubernetes.io/managed-by';
const BLOG_LABELS = {
  [CREATED_BY]: 'web',
  [MANAGED_BY]: 'juju',
  'model.juju.is/name': 'blog',
  'model.juju.is/id': BLOG.modelUUID,
};

/** By namespace: the params, and the labels from which the version is detected. */
const MODELS = {
  zero: [{ modelName: 'zero', modelUUID: 'id-0' }, { 'juju-model': 'zero' }],
  one: [{ modelName: 'one', modelUUID: 'id-1' }, { 'model.juju.is/name': 'one' }],
  pinned: [{ modelName: 'pinned', labelVersion: 0 }, {}],
  main: [
    { modelName: 'controller', modelUUID: 'id-2', controllerUUID: 'id-3', labelVersion: 2 },
    {},
  ],
};

describeWith(['kubernetes'], 'juju-labels, for five models side by side', () => {
  let cluster;
  let proxy;
  let stack;
  let web;

  /** A new service account, with a client that signs in by its token. */
  async function account(namespace, name, labels) {
    await cluster.client.create(ServiceAccount, { metadata: { namespace, name, labels } });
    return signIn(namespace, name);
  }

  async function signIn(namespace, name) {
    const signal = new AbortController().signal;
    const { status } = await callApi(cluster.transport, signal, {
      method: 'POST',
      path: pathOf({ ...ServiceAccount, subresource: 'token' }, { namespace, name }),
      body: { spec: {} },
    });
    const options = { ca: cluster.ca, headers: { authorization: `Bearer ${status.token}` } };
    const transport = httpsTransport(async () => ({ server: cluster.server, options }));
    const { metadata } = await cluster.client.get(ServiceAccount, { namespace, name });
    const user = { username: `system:serviceaccount:${namespace}:${name}`, uid: metadata.uid };
    return { client: createClusterClient(transport, signal), token: status.token, user };
  }

  async function labelsOn({ client }, { kind = ConfigMap, namespace = 'blog', labels } = {}) {
    const metadata = {
      generateName: 'made-',
      labels,
      ...(kind.scope !== 'Cluster' && { namespace }),
    };
    return (await client.create(kind, { metadata })).metadata.labels;
  }

  /** The function's own reply, which an API server does not show. */
  async function replyTo(user, labels, name = 'juju-blog') {
    const object = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'made', labels } };
    const { body } = await stack.post(name, JSON.stringify(reviewFor(object, { user })));
    const { uid: _, patch, ...response } = JSON.parse(body).response;
    return { ...response, ...(patch && { patch: JSON.parse(atob(patch)) }) };
  }

  beforeAll(async () => {
    cluster = await startCluster();
    await cluster.apply(example('model.yaml'));
    await cluster.client.create(ClusterRoleBinding, {
      metadata: { name: 'charms' },
      roleRef: { kind: 'ClusterRole', name: 'cluster-admin' },
      subjects: Object.keys({ ...MODELS, blog: 0 }).map((namespace) => ({
        kind: 'Group',
        name: `system:serviceaccounts:${namespace}`,
      })),
    });
    const functions = {
      'juju-blog': { use: 'juju-labels', sendSecrets: true, params: BLOG, timeoutSeconds: 30 },
    };
    for (const [namespace, [params, labels]] of Object.entries(MODELS)) {
      await cluster.client.create(Namespace, { metadata: { name: namespace, labels } });
      functions[namespace] = {
        use: 'juju-labels',
        timeoutSeconds: 30,
        params: { namespace, ...params },
      };
    }
    proxy = await startApiProxy(cluster);
    stack = await serve({ functions }, { cluster, accountFor: proxy.accountFor });
    web = await signIn('blog', 'web');
  });
  afterAll(async () => {
    await stack?.close();
    await Promise.all([proxy?.close(), cluster?.stop()]);
  });

  test('version 2 is detected, and stamps four labels in one operation', async () => {
    expect(await labelsOn(web)).toEqual(BLOG_LABELS);
    expect((await replyTo(web.user)).patch).toEqual([
      { op: 'add', path: '/metadata/labels', value: BLOG_LABELS },
    ]);
  });

  test.each(['zero', 'one', 'pinned'])(
    'the model %s stamps created-by alone',
    async (namespace) => {
      const charm = await account(namespace, 'web', { [APP]: 'web' });
      const value = { [CREATED_BY]: 'web' };
      expect(await labelsOn(charm, { namespace })).toEqual(value);
      expect((await replyTo(charm.user, undefined, namespace)).patch).toEqual([
        { op: 'add', path: '/metadata/labels', value },
      ]);
    },
  );

  test("the controller model stamps the controller's id, and not its own", async () => {
    const charm = await account('main', 'web', { [APP]: 'web' });
    expect(await labelsOn(charm, { namespace: 'main' })).toEqual({
      [CREATED_BY]: 'web',
      [MANAGED_BY]: 'juju',
      'model.juju.is/name': 'controller',
      'controller.juju.is/id': 'id-3',
    });
  });

  test('a wrong label is replaced, and right ones give no patch', async () => {
    const labels = { ...BLOG_LABELS, [CREATED_BY]: 'db' };
    expect(await labelsOn(web, { labels })).toEqual(BLOG_LABELS);
    expect((await replyTo(web.user, labels)).patch).toEqual([
      { op: 'replace', path: '/metadata/labels/app.juju.is~1created-by', value: 'web' },
    ]);
    expect(await replyTo(web.user, BLOG_LABELS)).toEqual({ allowed: true });
  });

  test("another tool's managed-by is kept", async () => {
    const labels = { [MANAGED_BY]: 'helm' };
    expect(await labelsOn(web, { labels })).toEqual({ ...BLOG_LABELS, ...labels });
  });

  test('an update, a Secret and a cluster-scoped object are stamped too', async () => {
    const metadata = { namespace: 'blog', name: 'by-hand' };
    const stored = await cluster.client.create(ConfigMap, { metadata });
    expect((await web.client.update(ConfigMap, stored)).metadata.labels).toEqual(BLOG_LABELS);
    expect(await labelsOn(web, { kind: Secret })).toEqual(BLOG_LABELS);
    expect(await labelsOn(web, { kind: ClusterRole })).toEqual(BLOG_LABELS);
  });

  test('a new Namespace gets created-by alone', async () => {
    const { 'kubernetes.io/metadata.name': _, ...labels } = await labelsOn(web, {
      kind: Namespace,
    });
    expect(labels).toEqual({ [CREATED_BY]: 'web' });
  });

  test('the application is named by the newer label, then the older, as they are now', async () => {
    const charm = await account('blog', 'both', { [APP]: 'new', 'juju-app': 'old' });
    const drop = (key) =>
      cluster.client.patch(
        ServiceAccount,
        { namespace: 'blog', name: 'both' },
        { metadata: { labels: { [key]: null } } },
      );
    expect((await labelsOn(charm))[CREATED_BY]).toBe('new');
    await drop(APP);
    expect((await labelsOn(charm))[CREATED_BY]).toBe('old');
    await drop('juju-app');
    expect(await labelsOn(charm)).toBeUndefined();
  });

  test("a person, another namespace's account and another UID are left alone", async () => {
    const stranger = await account('one', 'stranger', { [APP]: 'web' });
    expect([await labelsOn(cluster), await labelsOn(stranger)]).toEqual([undefined, undefined]);
    for (const user of [{ username: 'admin' }, stranger.user, { ...web.user, uid: 'earlier' }]) {
      expect(await replyTo(user)).toEqual({ allowed: true });
    }
  });

  test('an object that opts out, or is in another namespace, is left alone', async () => {
    const labels = { 'model.juju.is/disable-webhook': '' };
    expect(await labelsOn(web, { labels })).toEqual(labels);
    expect(await labelsOn(web, { namespace: 'default' })).toBeUndefined();
  });

  test('an access review causes no lookup and no patch', async () => {
    const object = { apiVersion: 'authorization.k8s.io/v1', kind: 'SelfSubjectAccessReview' };
    const review = JSON.stringify(reviewFor(object, { user: web.user }));
    const { result, calls } = await proxy.during(async () => [
      (await cluster.kubectl(['auth', 'can-i', 'get', 'pods'], { token: web.token })).stdout,
      JSON.parse((await stack.post('juju-blog', review)).body).response,
    ]);
    expect(result).toEqual(['yes\n', { uid: expect.any(String), allowed: true }]);
    expect(calls).toEqual([]);
  });

  test('when the cluster cannot be read, the object is admitted with a warning', async () => {
    const args = ['create', 'configmap', 'unlabelled', '-n', 'blog', '-o', 'json'];
    const create = () => cluster.kubectl(args, { token: web.token });
    const { result } = await proxy.during(create, () => 502);
    expect(JSON.parse(result.stdout).metadata.labels).toBeUndefined();
    expect(result.stderr).toContain(
      'Warning: juju-blog could not judge this request: the cluster cannot be read',
    );
  });

  test.each([
    ['an empty body', '', 'application/json', 400],
    ['plain text', '{}', 'text/plain', 415],
    ['broken JSON', '{"request":', 'application/json', 400],
    [
      'a review with a charset',
      JSON.stringify(reviewFor({ apiVersion: 'v1', kind: 'Pod' })),
      'application/json; charset=utf-8',
      200,
    ],
  ])('%s gets its HTTP status', async (_, body, type, status) => {
    const [{ clientConfig }] = stack.release().configurations[0].webhooks;
    const options = { ca: stack.ca, headers: { 'content-type': type } };
    expect((await postJson(clientConfig.url, body, options)).status).toBe(status);
  });
});
