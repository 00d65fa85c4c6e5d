import { describe, expect, test } from 'vitest';
import { checked, reportOn, simulatorFor } from '../../harness/check.ts';
import { pod } from '../../harness/objects.ts';

const simulator = simulatorFor({ functions: { 'pod-security': {} } });
const verdicts = async (input, options) => {
  const { results, problems } = await checked(input, simulator, options);
  return problems ?? results.map(({ name, verdict, violations }) => [name, verdict, violations]);
};

const podText = (name, privileged) => `apiVersion: v1
kind: Pod
metadata:
  name: ${name}
spec:
  containers:
    - name: app
      image: nginx
      securityContext:
        privileged: ${privileged}
`;
const CLEAN = `${podText('good', false)}---\n${podText('bad', true)}`;
const objects = [false, true].map((privileged) =>
  pod(privileged ? 'bad' : 'good', {
    containers: [{ name: 'app', image: 'nginx', securityContext: { privileged } }],
  }),
);
const untyped = objects.map(({ metadata, spec }) => ({ metadata, spec }));
const list = (items, kind = 'List') => ({ apiVersion: 'v1', kind, items });

describe('the same two Pods get the same verdicts', () => {
  test('when clean', async () => {
    expect(await verdicts(CLEAN)).toMatchObject([
      ['good', 'pass', []],
      ['bad', 'deny', [{ field: 'spec.containers[0].securityContext.privileged' }]],
    ]);
  });

  test.each([
    ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
    ['a BOM on each of two joined files', `\uFEFF${CLEAN.replace('---\n', '---\n\uFEFF')}`],
    ['comments', `# top\n${CLEAN.replaceAll('\n', ' # note\n# privileged: true\n')}`],
    ['empty documents', `---\n---\n${CLEAN.replace('---', '---\n# nothing\n---\nnull\n---')}---`],
    ['no and yes', CLEAN.replace('false', 'no').replace('true', 'yes')],
    ['keys without a value', CLEAN.replaceAll('spec:\n', '  labels:\nspec:\n  volumes:\n')],
    ['a List', [list(objects)]],
    ['a List in a List, and an empty one', [list([list(objects)]), list(null)]],
    ['a PodList', [list(untyped, 'PodList')]],
    ['JSON', JSON.stringify(list(objects), null, 2)],
    ['JSON lines', objects.map((object) => JSON.stringify(object)).join('\n')],
    [
      'anchors and merges',
      `apiVersion: v1
kind: List
items:
  - &pod
    apiVersion: v1
    kind: Pod
    metadata: {name: good}
    spec: {containers: [&app {name: app, image: nginx}]}
  - <<: *pod
    metadata: {name: bad}
    spec: {containers: [{<<: *app, securityContext: {privileged: true}}]}`,
    ],
  ])('with %s', async (_, input) => {
    expect(await verdicts(input)).toEqual(await verdicts(CLEAN));
  });
});

test.each([
  ['name: web', 1, 'needs an apiVersion and a kind'],
  ['- apiVersion: v1', 1, 'needs an apiVersion and a kind'],
  ['apiVersion: v1\nkind: List\nitems:\n  - 5', 4, 'needs an apiVersion and a kind'],
  ['apiVersion: v1\nkind: pod', 2, 'there is no kind "pod" in "v1"'],
  ['apiVersion: V1\nkind: Pod', 2, 'there is no kind "Pod" in "V1"'],
  ['apiVersion: v1\nkind: Deployment', 2, 'there is no kind "Deployment" in "v1"'],
  ['apiVersion: networking.k8s.io/v1\nkind: ingress', 2, 'there is no kind "ingress"'],
  ['apiVersion: v1\nkind: Pod\nmetadata: {}', 3, 'has no name'],
  [podText('123', false), 4, 'metadata.name must be text; put its value in quotes'],
  [podText('a\n  labels:\n    canary: yes', false), 6, 'metadata.labels.canary must be text'],
  [podText('a\n  labels: [a]', false), 5, 'metadata.labels must be a map'],
])('%j is a problem, as it is to kubectl', async (input, line, message) => {
  expect(await verdicts(input)).toEqual([
    { file: 'in.yaml', line, message: expect.stringContaining(message) },
  ]);
});

test.each([
  ['Chart.yaml', 'apiVersion: v2\nname: shop\nversion: 1.0.0'],
  ['values.yaml', 'kind: Deployment\nreplicas: 2'],
  ['kustomization.yaml', 'apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization'],
  ['kubeconfig.yaml', 'apiVersion: v1\nkind: Config\nclusters: []'],
  ['playbook.yml', '- hosts: all'],
  ['tsconfig.json', '{\n  /* note: a */\n  "include": []\n'],
])('%s is passed over in a folder, and refused when it is named', async (file, text) => {
  expect(await verdicts(text, { file, found: true })).toEqual([]);
  expect(await verdicts(text, { file })).toMatchObject([{ file }]);
});

test.each([
  ['no apiVersion', CLEAN.replace('apiVersion: v1\n', '')],
  ['no kind', CLEAN.replace('kind: Pod\n', '')],
  ['no metadata', 'apiVersion: v1\nkind: Pod\nspec: {}'],
])('a manifest with %s is not passed over in a folder', async (_, text) => {
  expect(await verdicts(text, { found: true })).toMatchObject([{ line: 1 }]);
});

test('an empty name beside a generateName is judged', async () => {
  expect(await verdicts(podText('""\n  generateName: job-', true))).toMatchObject([
    ['job-', 'deny', [{}]],
  ]);
});

describe('the line of a violation', () => {
  test('is that of its field, or of the nearest parent that is written', async () => {
    const labels = simulatorFor({
      functions: { 'required-labels': { params: { labels: { a: '' } } } },
    });
    const lines = async (by) => (await checked(CLEAN, by)).results.map(({ line }) => line);
    expect(await lines(simulator)).toEqual([1, 21]);
    expect(await lines(labels)).toEqual([3, 14]);
  });

  test('survives a mutator that puts a container first', async () => {
    const containers = [{ name: 'proxy', image: 'envoy' }];
    const injecting = simulatorFor({
      functions: { 'inject-sidecar': { params: { containers } }, 'pod-security': {} },
    });
    const text = `${podText('bad', true).replace('containers', 'initContainers')}  containers: []`;
    expect((await checked(text, injecting)).results[1]).toMatchObject({
      line: 10,
      violations: [{ field: 'spec.initContainers[1].securityContext.privileged' }],
    });
  });

  test.each(['text', 'json', 'sarif', 'junit', 'html'])('shows no Secret in %s', async (output) => {
    const quoting = simulatorFor(
      { functions: { rule: { use: './rule.ts', sendSecrets: true } } },
      {
        'rule.ts': `import { defineValidator, Secret } from 'gatehouse';
          export default defineValidator({ on: [Secret], validate: ({ object, deny }) =>
            deny('stringData.key', atob(object.data.key) + ' is weak') });`,
      },
    );
    const secret = 'apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData:\n  key: s3cret';
    const report = await reportOn(secret, [quoting], { output });
    expect(report).toContain('[redacted] is weak');
    expect(report).not.toContain('s3cret');
  });
});
