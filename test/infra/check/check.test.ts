import { describe, expect, test } from 'vitest';
import { expiryWarningsIn } from '../../../infra/check/simulator.ts';
import { checked, simulatorFor } from '../../harness/check.ts';
import { namespace, pod } from '../../harness/objects.ts';
import { policies } from '../../harness/policies.ts';

const source = (define, body) =>
  `import { AnyResource, ${define}, Pod, Unavailable } from 'gatehouse';
   export default ${define}({ on: [Pod], ${body} });`;
const validator = (body) => source('defineValidator', body);
const mutator = (body) => source('defineMutator', body);
const REFUSE = validator(`validate: ({ deny }) => deny('', 'no')`);

/** One function, `rule`, made of this code. */
const ruling = (code, settings, rest) =>
  simulatorFor(
    { functions: { rule: { use: './rule.ts', ...settings } }, ...rest },
    { 'rule.ts': code },
  );
const verdictsOf = ({ results }) => results.map(({ name, verdict }) => `${name} ${verdict}`);
const inShop = pod({ name: 'a', namespace: 'shop', labels: { tier: 'db' } });
const condition = (expression) => ({ matchConditions: [{ name: 'test', expression }] });

describe('matching', () => {
  test.each([
    [{}, 'deny'],
    [{ mode: 'warn' }, 'warn'],
    [{ mode: 'audit' }, 'warn'],
    [{ mode: 'off' }, undefined],
    [{ objectSelector: { matchLabels: { tier: 'db' } } }, 'deny'],
    [{ objectSelector: { matchLabels: { tier: 'web' } } }, undefined],
    [{ namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'shop' } } }, 'deny'],
    [{ namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'a' } } }, undefined],
    [{ namespaceSelector: { matchLabels: { env: 'prod' } } }, 'skip'],
    [condition("object.metadata.labels.tier == 'db' && size(object.spec.containers) == 1"), 'deny'],
    [condition("request.resource.resource != 'pods' || oldObject != null"), undefined],
    [condition("authorizer.group('').resource('pods').check('get').allowed()"), 'skip'],
    [{ exemptions: [{ reason: 'r', labels: { tier: 'db' } }] }, 'skip'],
    [{ exemptions: [{ reason: 'r', labels: { tier: 'db' }, expires: '2020-01-01' }] }, 'deny'],
  ])('%j gives %s', async (settings, verdict) => {
    const { results } = await checked([inShop], ruling(REFUSE, settings));
    expect(results.map((result) => result.verdict)).toEqual(verdict ? [verdict] : []);
  });

  test('exempt namespaces are left out, and --namespace places what names none', async () => {
    const simulator = ruling(REFUSE, {}, { exemptNamespaces: ['shop'] });
    const input = [inShop, pod({ name: 'b', namespace: 'kube-system' }), pod('c')];
    expect(verdictsOf(await checked(input, simulator))).toEqual(['c deny']);
    expect(verdictsOf(await checked(input, simulator, { namespace: 'shop' }))).toEqual([]);
  });

  test('a Namespace anywhere in the input gives its labels, as the mutators leave them', async () => {
    const simulator = simulatorFor(
      {
        functions: {
          label: { use: './label.ts' },
          rule: { use: './rule.ts', namespaceSelector: { matchLabels: { env: 'prod' } } },
        },
      },
      {
        'rule.ts': REFUSE,
        'label.ts': `import { defineMutator, Namespace } from 'gatehouse';
          export default defineMutator({ on: [Namespace], mutate({ object }) {
            object.metadata.labels.env ??= 'prod'; } });`,
      },
    );
    const input = [inShop, pod({ name: 'b', namespace: 'lab' }), namespace('shop')];
    const report = await checked([...input, namespace('lab', { env: 'dev' })], simulator);
    expect(verdictsOf(report)).toEqual(['a deny', 'shop pass', 'lab pass']);
  });

  test('a wildcard knows scopes, and leaves out what a webhook never gets', async () => {
    const object = (apiVersion, kind, spec) => ({
      apiVersion,
      kind,
      metadata: { name: 'a' },
      spec,
    });
    const spec = { group: 'example.com', scope: 'Cluster', names: { kind: 'Fleet' } };
    const input = [
      object('storage.k8s.io/v1', 'StorageClass'),
      object('example.com/v1', 'Fleet'),
      object('example.com/v1', 'Ship'),
      object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', spec),
      object('v1', 'Secret'),
      object('coordination.k8s.io/v1', 'Lease'),
      object('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration'),
    ];
    const { results } = await checked(input, ruling(REFUSE.replace('[Pod]', '[AnyResource]')));
    expect(results.map((result) => [result.kind, result.namespace])).toEqual([
      ['StorageClass', null],
      ['Fleet', null],
      ['Ship', 'default'],
      ['CustomResourceDefinition', null],
    ]);
  });
});

test('mutators run in order, again if they ask to, and all before the validators', async () => {
  const append = (letter, declared = '') =>
    mutator(
      `${declared} mutate({ object }) { object.spec.hostname = (object.spec.hostname ?? '') + '${letter}'; }`,
    );
  const files = {
    'show.ts': validator(`validate: ({ object, deny }) => deny('', object.spec.hostname)`),
    'b.ts': append('b', "reinvocationPolicy: 'IfNeeded',"),
    'a.ts': append('a'),
  };
  const functions = { show: { use: './show.ts' }, b: { use: './b.ts' }, a: { use: './a.ts' } };
  const { results } = await checked([inShop], simulatorFor({ functions }, files));
  expect(results).toMatchObject([
    { function: 'b', verdict: 'pass', changes: ['add /spec/hostname', 'replace /spec/hostname'] },
    { function: 'a', verdict: 'pass' },
    { function: 'show', violations: [{ message: 'bab' }] },
  ]);
});

describe('a policy that gives no verdict is never a pass', () => {
  const throwing = (error) => validator(`validate() { throw new ${error}('broken'); }`);
  const callsAws = validator(
    `aws: [{ actions: ['s3:GetObject'], resources: ['*'] }], validate() {}`,
  );
  const otherVersion = REFUSE.replace('[Pod]', "[{ ...Pod, version: 'v2' }]");

  test.each([
    ['needs a cluster', policies['frozen.ts'], {}, 'reads the cluster, and there is none'],
    ['calls AWS', callsAws, {}, 'pass --aws'],
    ['reads another version', otherVersion, {}, 'only an API server can convert'],
    ['crashes and fails open', throwing('Error'), { failurePolicy: 'Ignore' }, 'Error: broken'],
  ])('one that %s is skipped', async (_, code, settings, reason) => {
    expect(await checked([inShop], ruling(code, settings))).toEqual({
      results: [
        expect.objectContaining({ verdict: 'skip', reason: expect.stringContaining(reason) }),
      ],
    });
  });

  test('one that crashes and fails closed denies, as its webhook would', async () => {
    expect((await checked([inShop], ruling(throwing('Error')))).results).toMatchObject([
      {
        verdict: 'deny',
        violations: [{ message: 'the policy failed: Error: broken' }],
      },
    ]);
  });

  test('an outage makes the run incomplete, and is named once', async () => {
    expect(await checked([inShop, pod('b')], ruling(throwing('Unavailable')))).toMatchObject({
      results: [{ verdict: 'skip' }, { verdict: 'skip' }],
      problems: [{ message: 'rule gave no answer: the policy failed: broken' }],
    });
  });
});

test('against another config, only the verdicts that flip are listed', async () => {
  const naming = (pattern) => ({ use: 'pod-naming', params: { pattern } });
  const current = simulatorFor({ functions: { kept: naming('^[ab]'), dropped: naming('^[a-c]') } });
  const proposed = simulatorFor({ functions: { kept: naming('^[bc]'), added: naming('^[acd]') } });
  const { results } = await checked(
    ['a', 'b', 'c', 'd'].map((name) => pod(name)),
    [current, proposed],
  );
  expect(results.map((each) => [each.name, each.function, each.was, each.verdict])).toEqual([
    ['a', 'kept', 'pass', 'deny'],
    ['b', 'added', 'pass', 'deny'],
    ['c', 'kept', 'deny', 'pass'],
    ['d', 'dropped', 'deny', 'pass'],
  ]);
});

test("an expiry is announced once, for this cluster, and for a policy's own exemptions", () => {
  const expires = '2020-01-01';
  const simulator = simulatorFor({
    functions: {
      'secure-defaults': {},
      'pod-security': {
        params: { exemptions: [{ reason: 'own', controls: ['sysctls'], expires }] },
      },
    },
    exemptions: [
      { reason: 'shared', names: ['a'], expires },
      { reason: 'elsewhere', names: ['a'], clusters: ['staging'], expires },
    ],
    clusters: { prod: {}, staging: {} },
  });
  expect(expiryWarningsIn(simulator)).toEqual([
    'the exemption "shared" from secure-defaults, pod-security expired on 2020-01-01; remove or extend it',
    'the exemption "own" from pod-security expired on 2020-01-01; remove or extend it',
  ]);
});
