import { expect, test } from 'vitest';
import jujuLabels from '../../../functions/juju-labels/index.ts';
import { testPolicy } from '../../../shared/testing/index.ts';

const model = { namespace: 'blog', modelName: 'blog', modelUUID: 'id-1' };
const user = { username: 'system:serviceaccount:blog:web', uid: 'uid-1' };
const account = { metadata: { uid: 'uid-1', labels: { 'app.kubernetes.io/name': 'web' } } };
const configMap = (labels) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { labels } });

function inNamespace(namespace, options) {
  const get = async ({ kind }) => (kind === 'Namespace' ? namespace : account);
  return testPolicy(jujuLabels, { params: model, cluster: { get }, ...options });
}

test('without a namespace to go by, the version is 2', async () => {
  const { object } = await inNamespace(undefined).create(configMap(), { user });
  expect(object.metadata.labels['model.juju.is/id']).toBe('id-1');
});

test("a namespace that is another model's gives a warning, and no patch", async () => {
  const other = { metadata: { labels: { 'model.juju.is/name': 'shop' } } };
  const result = await inNamespace(other, { allowFailure: true }).create(configMap(), { user });
  expect(result).toMatchObject({ allowed: true, patch: [] });
  expect(result.warnings).toEqual([
    'policy could not judge this request: namespace blog lacks the labels of model blog; correct modelName or set labelVersion',
  ]);
});

test('the update that opts out is left alone', async () => {
  const optedOut = configMap({ 'model.juju.is/disable-webhook': 'true' });
  expect(await inNamespace(undefined).update(configMap(), optedOut, { user })).toMatchObject({
    patch: [],
    reason: 'it has the label model.juju.is/disable-webhook',
  });
});

test.each([
  ['blog', 'modelUUID'],
  ['controller', 'controllerUUID'],
])('version 2 of the model %s needs %s', (modelName, needed) => {
  const parse = (more) => jujuLabels.params.safeParse({ namespace: 'blog', modelName, ...more });
  expect(parse().error.issues).toMatchObject([{ path: [needed] }]);
  expect(parse({ labelVersion: 1 }).success).toBe(true);
});

test('params for half of a model say how to serve one or all', () => {
  expect(jujuLabels.params.safeParse({ labelVersion: 1 }).error.issues).toMatchObject(
    ['namespace', 'modelName'].map((key) => ({
      path: [key],
      message: 'is required for one model; to serve every model, give no params',
    })),
  );
});
