import { expect, test, vi } from 'vitest';
import { ClusterError } from '../../../shared/cluster/api.ts';
import { imageDataFrom } from '../../../shared/kyverno/extensions/image-data.ts';
import { judge, objectsIn, pod, policyWith, yaml } from './policies.ts';

const stored = objectsIn(`
{ apiVersion: v1, kind: ConfigMap, metadata: { name: limits, namespace: ops }, data: { most: "3" } }
---
{ apiVersion: v1, kind: Service, metadata: { name: a, namespace: shop, labels: { app: web } } }
---
{ apiVersion: v1, kind: Service, metadata: { name: b, namespace: shop } }`);

/** A policy that denies with the value of the entry `x`. */
const showing = (context) =>
  policyWith({
    context: yaml(context),
    validate: {
      message: '{{ x }}',
      deny: { conditions: [{ key: '{{ to_string(x) }}', operator: 'Equals', value: '*' }] },
    },
  });

test.each([
  ['{ name: x, variable: { jmesPath: request.object.nope, default: none } }', 'none'],
  ['{ name: x, variable: { value: [1, 2] } }, { name: x, variable: { jmesPath: sum(x) } }', '3'],
  [
    '{ name: c, configMap: { name: limits, namespace: ops } }, { name: x, variable: { value: "{{ c.data.most }}" } }',
    '3',
  ],
  [
    '{ name: x, apiCall: { urlPath: "/api/v1/namespaces/{{ request.namespace }}/services", jmesPath: length(items) } }',
    '2',
  ],
  [
    '{ name: x, apiCall: { urlPath: "/api/v1/services?labelSelector=app%3D{{ request.name }}", jmesPath: "items[].metadata.name" } }',
    '["a"]',
  ],
  [
    '{ name: x, apiCall: { urlPath: /api/v1/namespaces/shop/services/c, jmesPath: spec, default: gone } }',
    'gone',
  ],
])('%s', async (context, value) => {
  expect((await judge(showing(`[${context}]`), pod(), { stored })).messages).toEqual([
    `r: ${value}`,
  ]);
});

test.each([
  [400, 403],
  [500, 503],
])('a %i from the API server fails the rule with %i', async (status, code) => {
  const list = () => Promise.reject(new ClusterError('it answered', status, ''));
  const policy = showing('[{ name: x, apiCall: { urlPath: /api/v1/services } }]');
  expect((await judge(policy, pod(), { cluster: { list } })).failure.code).toBe(code);
});

test.each([
  ['secrets/db', 'data.key'],
  ['secrets', 'base64_decode(items[0].data.key)'],
])('a message does not show what was read from %s', async (path, jmesPath) => {
  const metadata = { name: 'db', namespace: 'ops' };
  const secret = { apiVersion: 'v1', kind: 'Secret', metadata, data: { key: btoa('hunter2') } };
  const apiCall = { urlPath: `/api/v1/namespaces/ops/${path}`, jmesPath };
  const policy = showing(JSON.stringify([{ name: 'x', apiCall }]));
  expect((await judge(policy, pod(), { stored: [secret] })).messages).toEqual(['r: [redacted]']);
});

test('an entry that is not used is not read', async () => {
  const get = vi.fn();
  const policy = showing(
    '[{ name: c, configMap: { name: limits } }, { name: x, variable: { value: 1 } }]',
  );
  expect((await judge(policy, pod(), { cluster: { get } })).verdict).toBe('deny');
  expect(get).not.toHaveBeenCalled();
});

test.each(['../secrets/key', 'a/status', '', '..', 'a%2Fb', 'a?watch=1'])(
  'the name %j leads to no other resource',
  async (name) => {
    const [get, list] = [vi.fn(), vi.fn()];
    const policy = showing(
      '[{ name: x, apiCall: { urlPath: "/api/v1/namespaces/shop/services/{{ request.object.spec.peer }}" } }]',
    );
    expect((await judge(policy, pod({ peer: name }), { cluster: { get, list } })).verdict).toBe(
      'error',
    );
    expect([...get.mock.calls, ...list.mock.calls]).toEqual([]);
  },
);

test('a loop makes its reads together', async () => {
  let [open, most] = [0, 0];
  async function get(_, { name }) {
    most = Math.max(most, ++open);
    await Promise.resolve();
    open--;
    return { metadata: { name } };
  }
  const policy = policyWith(`
validate:
  foreach:
    - list: request.object.spec.peers
      context: [{ name: x, apiCall: { urlPath: "/api/v1/nodes/{{ element }}" } }]
      deny: { conditions: [{ key: "{{ x.metadata.name }}", operator: Equals, value: c }] }`);
  expect((await judge(policy, pod({ peers: ['a', 'b', 'c'] }), { cluster: { get } })).verdict).toBe(
    'deny',
  );
  expect(most).toBe(3);
});

test('an access review is asked of the cluster', async () => {
  const can = vi.fn(async () => true);
  const policy = showing(`
- name: x
  apiCall:
    urlPath: /apis/authorization.k8s.io/v1/subjectaccessreviews
    method: POST
    data: [{ key: spec, value: { user: "{{ request.userInfo.username }}", resourceAttributes: { verb: delete } } }]
    jmesPath: status.allowed`);
  expect(
    (await judge(policy, pod(), { cluster: { can }, user: { username: 'bot' } })).messages,
  ).toEqual(['r: true']);
  expect(can).toHaveBeenCalledWith(expect.objectContaining({ username: 'bot' }), {
    verb: 'delete',
  });
});

test('a GlobalContextEntry of the folder is a live list', async () => {
  const entry = yaml(`
apiVersion: kyverno.io/v2
kind: GlobalContextEntry
metadata: { name: services }
spec:
  kubernetesResource: { version: v1, resource: services, namespace: shop }
  projections: [{ name: names, jmesPath: "[].metadata.name" }]`);
  const policy = showing(
    '[{ name: x, globalReference: { name: services.names, jmesPath: "join(\'+\', @)" } }]',
  );
  expect((await judge([policy, entry], pod(), { stored })).messages).toEqual(['r: a+b']);
});

test('an image outside params.registries is not looked up, and does not pass', async () => {
  const policy = showing('[{ name: x, imageRegistry: { reference: "registry.invalid/app" } }]');
  expect((await judge(policy, pod())).failure.message).toContain(
    'registry.invalid/app is not in params.registries',
  );
});

test('image data has the digest and the configuration', async () => {
  const digest = `sha256:${'a'.repeat(64)}`;
  const client = {
    allows: () => true,
    manifest: async () => ({ digest, json: { schemaVersion: 2 }, config: {}, manifests: [] }),
    blob: async () => Buffer.from('{"config": {"User": "app"}}'),
  };
  expect(await imageDataFrom(client)('redis:8', {})).toMatchObject({
    resolvedImage: `index.docker.io/library/redis@${digest}`,
    identifier: '8',
    manifest: { schemaVersion: 2 },
    configData: { config: { User: 'app' } },
  });
});
