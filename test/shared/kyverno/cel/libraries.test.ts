import { expect, test } from 'vitest';
import { configMap } from '../../../harness/admission-policies.ts';
import { celPolicy, validating, validationsOf } from '../../../harness/kyverno-cel.ts';
import { judge, pod } from '../policies.ts';

const stored = [
  configMap({ name: 'one', namespace: 'shop', labels: { tier: 'a' } }, { size: '1' }),
  configMap({ name: 'two', namespace: 'shop' }),
  configMap({ name: 'three', namespace: 'blog' }),
  {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'key', namespace: 'shop' },
    data: { key: 'c3dvcmRmaXNo' },
  },
];
const user = { username: 'system:serviceaccount:ci:deployer', groups: [] };
const ENTRY = {
  apiVersion: 'kyverno.io/v2',
  kind: 'GlobalContextEntry',
  metadata: { name: 'maps' },
  spec: {
    kubernetesResource: { version: 'v1', resource: 'configmaps', namespace: 'shop' },
    projections: [{ name: 'names', jmesPath: '[].metadata.name' }],
  },
};

test.each([
  "resource.Get('v1', 'configmaps', 'shop', 'one').data.size == '1'",
  "resource.get(resource.ToGVR('v1', 'ConfigMap'), 'shop', 'one').data.size == '1'",
  "size(resource.List('v1', 'configmaps', '').items) == 3",
  "size(resource.list('v1', 'configmaps', 'shop', {'tier': 'a'}).items) == 1",
  "size(globalContext.Get('maps', '')) == 2",
  "globalContext.get('maps', 'names') == ['one', 'two']",
  "parseServiceAccount(request.userInfo.username).Name == 'deployer'",
  "user.parseServiceAccount(request.userInfo.username).Namespace == 'ci'",
  "image('nginx').tag() == 'latest' && image('nginx').repository() == 'library/nginx'",
  "parseImageReference('example.com:5000/a/b:1').registry() == 'example.com:5000'",
  "!image('nginx:1').containsDigest() && !isImage('Not An Image')",
  "md5('') == 'd41d8cd98f00b204e9800998ecf8427e' && hash.sha1('').startsWith('da39a3ee')",
  "random('[a-c]{5}').matches('^[a-c]{5}$') && size(random.random()) == 8",
  `json.unmarshal('{"a": [1]}').a[0] == 1 && json.marshal({'a': true}) == '{"a":true}'`,
  "yaml.parse('a: {b: 2}').a.b == 2",
  "gzip.decompress(gzip.compress('text')) == 'text'",
  'math.round(10.125, 2) == 10.13 && math.round(1250, -2) == 1300.0 && math.round(-0.5) == -1.0',
  "time.truncate(timestamp('2026-03-04T05:06:07Z'), duration('1h')) == timestamp('2026-03-04T05:00:00Z')",
  "time.toCron(timestamp('2026-03-04T05:06:07Z')) == '6 5 4 3 3'",
  "transform.listObjToMap([{'k': 'a'}], [{'v': 1}], 'k', 'v') == {'a': 1}",
  "regex.replace('a-b', '(.)-(.)', r'\\2\\1') == 'ba' && regex.extractAll('a1b22', '[0-9]+') == ['1', '22']",
  'size(object.spec.containers.orValue([])) == 1',
])('%s', async (expression) => {
  const { verdict, messages } = await judge([validating(expression), ENTRY], pod(), {
    stored,
    user,
  });
  expect([verdict, messages]).toEqual(['allow', []]);
});

test.each([
  ["resource.Get('v1', 'configmaps', 'shop', 'none') != null", 'configmaps "none" not found'],
  ["resource.List('v1', 'configmaps', 'shop', {'tier': 'a,b=c'}) != null", 'not a valid label'],
  ["json.unmarshal('{') == 1", 'it is not valid JSON'],
  ["image('Not An Image').tag() == ''", 'is not an image reference'],
])('%s is an error', async (expression, message) => {
  expect(await judge(validating(expression), pod(), { stored })).toMatchObject({
    allowed: false,
    failure: { code: 403, message: expect.stringContaining(message) },
  });
});

test('resource.Post asks the cluster who may do what', async () => {
  const spec = "{'user': object.metadata.name, 'resourceAttributes': {'verb': 'delete'}}";
  const policy = validating(
    `resource.Post('authorization.k8s.io/v1', 'subjectaccessreviews', {'spec': ${spec}}).status.allowed`,
  );
  const reviewAccess = async ({ username }, { resourceAttributes }) => ({
    allowed: username === 'root' && resourceAttributes.verb === 'delete',
  });
  const verdictFor = async (name) =>
    (await judge(policy, pod({}, { name }), { cluster: { reviewAccess } })).verdict;
  expect([await verdictFor('root'), await verdictFor('web')]).toEqual(['allow', 'deny']);
});

test('a namespaced policy cannot read elsewhere through a value of the object', async () => {
  const validations = validationsOf(
    "resource.List('v1', 'configmaps', object.metadata.name) != null",
  );
  const policy = celPolicy('NamespacedValidatingPolicy', { validations }, { namespace: 'shop' });
  const named = (name) => judge(policy, pod({}, { name }), { stored });
  expect((await named('shop')).verdict).toBe('allow');
  expect((await named('blog')).failure.message).toContain('can read nothing outside it');
});

test.each([
  "resource.Get('v1', 'secrets', 'shop', 'key').data.key",
  "globalContext.Get('keys', '')[0].data.key",
])('a message does not show %s', async (key) => {
  const kubernetesResource = { version: 'v1', resource: 'secrets', namespace: 'shop' };
  const entry = { ...ENTRY, metadata: { name: 'keys' }, spec: { kubernetesResource } };
  const messageExpression = `'not ' + ${key} + ' or ' + string(base64.decode(${key}))`;
  const policy = celPolicy('ValidatingPolicy', {
    validations: [{ expression: 'false', messageExpression }],
  });
  const [message] = (await judge([policy, entry], pod(), { stored })).messages;
  expect(message).toMatch(/^not .* or /);
  expect(message).not.toMatch(/c3dvcmRmaXNo|swordfish/);
});
