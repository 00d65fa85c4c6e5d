import { describe, expect, test } from 'vitest';
import { simulatorOf } from '../../../infra/check/simulator.ts';
import { lambdasOf } from '../../../infra/config/lambdas.ts';
import { loadDeployment } from '../../../infra/config/load.ts';
import { clusterReleaseOf } from '../../../infra/manifests/release.ts';
import { webhooksIn } from '../../../infra/manifests/webhook-configuration.ts';
import { toYaml } from '../../../infra/yaml/write.ts';
import { requestFor } from '../../../shared/review/request-for.ts';
import { meetsConditions } from '../../../shared/simulator/conditions.ts';
import { applied, boundPolicy, configMap, rule } from '../../harness/admission-policies.ts';
import { checked } from '../../harness/check.ts';
import { configFile } from '../../harness/files.ts';
import { constraint, kinds, saying } from '../../harness/gatekeeper.ts';
import { pod } from '../../harness/objects.ts';

const refusing = (name, resource = 'pods', validationActions = ['Deny']) =>
  boundPolicy(
    name,
    {
      matchConstraints: { resourceRules: [rule(resource)] },
      validations: [{ expression: 'false', message: `${name} says no` }],
    },
    { validationActions },
  );
const labelling = boundPolicy('labelling', {
  mutations: [applied('Object{metadata: Object.metadata{labels: {"a": "b"}}}')],
});
const clusterPolicy = {
  apiVersion: 'kyverno.io/v1',
  kind: 'ClusterPolicy',
  metadata: { name: 'of-kyverno' },
  spec: {
    rules: [
      {
        name: 'never',
        match: { any: [{ resources: { kinds: ['Pod'] } }] },
        validate: { failureAction: 'Enforce', deny: {} },
      },
    ],
  },
};
const inNamespace = (namespace, objects) =>
  objects.map((one) => ({ ...one, metadata: { ...one.metadata, namespace } }));
const FIRST = toYaml(refusing('first'));

function load(files, entry = {}, more = {}) {
  const inFolder = Object.entries(files).map(([name, content]) => [
    `policies/${name}`,
    Array.isArray(content) ? toYaml(content) : content,
  ]);
  const config = { functions: { old: { use: './policies', ...entry } }, ...more };
  return loadDeployment(configFile(config, Object.fromEntries(inFolder)));
}

async function verdictsOf(deployment, cluster = deployment.clusters[0]) {
  const { results } = await checked([pod('web')], simulatorOf(deployment, cluster));
  return results.map((one) => `${one.function} ${one.policy} ${one.verdict}`).sort();
}

const webhooksOf = (deployment) =>
  webhooksIn(clusterReleaseOf(deployment, deployment.clusters[0]).configurations);

describe('what is read', () => {
  test.each([
    ['CRLF and a BOM', { 'a.yaml': `\uFEFF${FIRST.replaceAll('\n', '\r\n')}` }],
    ['UTF-16', { 'a.yaml': Buffer.from(`\uFEFF${FIRST}`, 'utf16le') }],
    ['comments and empty documents', { 'a.YML': `# ours\n---\n---\n${FIRST}\n---\n` }],
    [
      'a List',
      { 'a.json': JSON.stringify({ apiVersion: 'v1', kind: 'List', items: refusing('first') }) },
    ],
    ['the same policy twice', { 'a.yaml': FIRST, 'copy/a.yaml': FIRST }],
    [
      'the rest of a GitOps folder',
      {
        'a.yaml': FIRST,
        'app.yaml': configMap({ name: 'app' }),
        'values.yaml': 'replicas: 3',
        'chart/pod.yaml': 'kind: Pod\n{{- if .Values.x }}\nspec: {',
        'suite.yaml': { apiVersion: 'test.gatekeeper.sh/v1alpha1', kind: 'Suite', tests: [] },
        'kyverno-test.yaml': { apiVersion: 'cli.kyverno.io/v1alpha1', kind: 'Test' },
        'chainsaw.yaml': { apiVersion: 'chainsaw.kyverno.io/v1alpha1', kind: 'Test' },
        '.hidden/b.yaml': refusing('hidden'),
      },
    ],
  ])('%s gives the one policy', async (_, files) => {
    expect(await verdictsOf(load(files))).toEqual(['old first deny']);
  });

  test.each([
    ['no policy', { 'a.yaml': configMap({ name: 'app' }) }, 'holds no policy'],
    [
      'two policies of one name',
      { 'a.yaml': FIRST, 'b.yaml': refusing('first', 'services') },
      /b\.yaml:\d+.*first: differs from its namesake at .*a\.yaml:\d+/,
    ],
    [
      'two policies of one name, to which kustomize has given two namespaces',
      {
        'a.yaml': inNamespace('eu', [saying(), constraint({ match: { name: 'a' } })]),
        'b.yaml': inNamespace('us', [saying(), constraint({ match: { name: 'b' } })]),
      },
      /b\.yaml:\d+.*Rule\/the-rule: differs from its namesake/,
    ],
    ['a ConstraintTemplate alone', { 'a.yaml': saying() }, 'add the constraints'],
    [
      'a template of a policy',
      { 'a.yaml': FIRST, 'b.yaml': 'apiVersion: kyverno.io/v1\n{{- if .Values.x }}\nspec: {' },
      /b\.yaml.*may hold a policy/s,
    ],
  ])('%s is refused', (_, files, message) => {
    expect(() => load(files)).toThrow(message);
  });

  test('all that is unsupported is named at once, and can be left out', async () => {
    const unsupported = [
      { apiVersion: 'kyverno.io/v2', kind: 'ClusterCleanupPolicy', metadata: { name: 'sweep' } },
      { apiVersion: 'mutations.gatekeeper.sh/v1', kind: 'Novel', metadata: { name: 'new' } },
    ];
    const files = { 'a.yaml': FIRST, 'b.yaml': unsupported };
    expect(() => load(files)).toThrow('params.leaveOut: [Novel/new, ClusterCleanupPolicy/sweep]');
    const rest = load(files, { params: { leaveOut: ['Novel/new', 'sweep', 'gone'] } });
    expect(await verdictsOf(rest)).toEqual(['old first deny']);
    expect(rest.warnings).toEqual([expect.stringContaining('names gone, which is not in')]);
  });

  test.each([
    [{ target: { kind: 'ValidatingAdmissionPolicyBinding' } }, 1],
    [{ target: { group: 'admissionregistration.k8s.io' } }, 1],
    [{ target: { kind: 'Validating.*' } }, 1],
    [{ target: { labelSelector: 'tier=strict' } }, 1],
    [{ patch: 'kind: ValidatingAdmissionPolicy' }, 1],
    [{ target: { kind: 'Deployment' } }, 0],
    [{ target: { name: 'web' } }, 0],
  ])('a kustomization with the patch %j draws %i warnings', (patch, count) => {
    const { warnings } = load({ 'a.yaml': FIRST, 'kustomization.yaml': { patches: [patch] } });
    expect(warnings).toEqual(Array(count).fill(expect.stringContaining('kustomize build')));
  });

  test.each([
    [{ namespaces: ['kube-system', 'shop'], kinds: kinds('', 'Pod') }, 'the namespace kube-system'],
    [
      { kinds: kinds('admissionregistration.k8s.io', 'MutatingWebhookConfiguration') },
      'the kinds of admissionregistration.k8s.io',
    ],
  ])('a policy is told what it names and will not see (%#)', (match, what) => {
    const { warnings } = load({ 'a.yaml': [saying(), constraint({ match })] });
    expect(warnings).toEqual([expect.stringContaining(`old/the-rule will not see ${what}`)]);
  });

  test('an empty enforcementAction denies', async () => {
    const match = { kinds: kinds('', 'Pod') };
    const files = { 'a.yaml': [saying(), constraint({ match, enforcementAction: '' })] };
    expect(await verdictsOf(load(files))).toEqual(['old the-rule deny']);
  });
});

describe('what it becomes', () => {
  test('three engines share one validator and one mutator, and each policy keeps its name', async () => {
    const deployment = load({
      'kubernetes.yaml': [...refusing('of-kubernetes'), ...labelling],
      'gatekeeper.yaml': [
        saying(),
        constraint({ match: { kinds: kinds('', 'Pod') } }, 'of-gatekeeper'),
      ],
      'kyverno.yaml': clusterPolicy,
    });
    expect(
      lambdasOf(deployment)
        .map(({ name }) => name)
        .sort(),
    ).toEqual(['old-mutator', 'old-validator']);
    expect((await verdictsOf(deployment)).filter((one) => one.endsWith('deny'))).toEqual([
      'old of-gatekeeper deny',
      'old of-kubernetes deny',
      'old of-kyverno deny',
    ]);
  });

  test('a webhook covers what its policies name, and one that only warns fails open', () => {
    const policies = [
      refusing('a'),
      refusing('b', 'services'),
      refusing('c', 'apps:deployments', ['Warn']),
    ];
    const summary = webhooksOf(load({ 'a.yaml': policies.flat() })).map(
      ({ failurePolicy, rules }) => [failurePolicy, rules.flatMap(({ resources }) => resources)],
    );
    expect(summary).toEqual([
      ['Fail', ['pods', 'services']],
      ['Ignore', ['deployments']],
    ]);
  });
});

describe('Secrets', () => {
  const inAnyGroup = refusing('a', '*:secrets');
  const custom = [
    saying(),
    constraint({ match: { kinds: [...kinds('example.com', 'Secret'), ...kinds('*', 'Widget')] } }),
  ];

  test.each([
    [inAnyGroup, false],
    [inAnyGroup, true],
    [custom, false],
  ])('a wildcard sends them only with sendSecrets (%#)', (policies, sendSecrets) => {
    const [{ matchConditions }] = webhooksOf(load({ 'a.yaml': policies }, { sendSecrets }));
    const isSent = (apiVersion, group) => {
      const resources = [{ group, version: 'v1', kind: 'Secret', plural: 'secrets' }];
      const object = { apiVersion, kind: 'Secret', metadata: { name: 'db' } };
      return meetsConditions(matchConditions, requestFor(object, { resources }));
    };
    expect([isSent('v1', ''), isSent('example.com/v1', 'example.com')]).toEqual([
      sendSecrets,
      true,
    ]);
  });
});

describe('`check`', () => {
  const resultsOn = async (object, policies) => {
    const deployment = load({ 'a.yaml': policies });
    return (await checked([object], simulatorOf(deployment, deployment.clusters[0]))).results;
  };

  test.each([
    ['Gateway', 'gateways'],
    ['Prometheus', 'prometheuses'],
    ['Mesh', 'meshes'],
    ['Policy', 'policies'],
  ])('takes a %s for one of the %s', async (kind, plural) => {
    const object = { apiVersion: 'example.com/v1', kind, metadata: { name: 'one' } };
    const results = await resultsOn(object, refusing('a', `example.com:${plural}`));
    expect(results).toMatchObject([{ verdict: 'deny' }]);
  });

  test('counts an error that a policy ignores as no answer', async () => {
    const validations = [{ expression: 'object.spec.absent == 1' }];
    const policies = boundPolicy('a', { validations, failurePolicy: 'Ignore' });
    expect(await resultsOn(pod('web'), policies)).toMatchObject([
      { verdict: 'skip', unjudged: true },
    ]);
  });
});

describe('modes and exemptions', () => {
  const files = { 'a.yaml': [...refusing('hard'), ...refusing('soft', 'pods', ['Warn'])] };

  test.each([
    ['enforce', ['old hard deny', 'old soft warn']],
    ['warn', ['old hard warn', 'old soft warn']],
  ])('the mode %s can only soften', async (mode, verdicts) => {
    expect(await verdictsOf(load(files, { mode }))).toEqual(verdicts);
  });

  test("a cluster's mode may name one policy", async () => {
    const deployment = load(files, {}, { clusters: { lab: { modes: { 'old/hard': 'warn' } } } });
    expect(await verdictsOf(deployment)).toEqual(['old hard warn', 'old soft warn']);
  });

  test('an exemption may name one policy, and one that names none draws a warning', async () => {
    const exempting = (name) =>
      load(files, { exemptions: [{ reason: 'old', policies: [name], namespaces: ['default'] }] });
    expect(await verdictsOf(exempting('ha*'))).toEqual(['old hard skip', 'old soft warn']);
    expect(exempting('gone').warnings).toEqual([expect.stringContaining('gone')]);
  });
});

test('a refused folder does not make the mode of one of its policies a mistake too', () => {
  const broken = boundPolicy('broken', { validations: [{ expression: '1 +' }] });
  const loading = () =>
    load(
      { 'a.yaml': FIRST, 'b.yaml': broken },
      {},
      { clusters: { lab: { modes: { 'old/first': 'warn' } } } },
    );
  expect(loading).toThrow('b.yaml');
  expect(loading).not.toThrow('is not a function');
});
