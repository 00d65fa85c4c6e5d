import { describe, expect, test } from 'vitest';
import { folderParams } from '../../../../infra/engines/folder-params.ts';
import { loadFolder } from '../../../../infra/loaders/policy-folder.ts';
import { folderWith } from '../../../harness/files.ts';
import { load, policyWith, yaml } from '../../../shared/kyverno/policies.ts';

const declared = (...args) => load(...args)[0].bound.declaration;
const targets = (rule) =>
  declared(policyWith(rule)).on.map(
    ({ plural, subresource, operations }) =>
      `${[plural, subresource].filter(Boolean).join('/')} ${operations}`,
  );
const services = 'match: { resources: { kinds: [Service] } }';

describe('webhook rules', () => {
  test.each([
    [`${services}\nvalidate: { pattern: { a: 1 } }`, ['services CREATE,UPDATE']],
    [`${services}\nvalidate: { deny: {} }`, ['services CREATE,UPDATE,DELETE']],
    [
      `${services}\npreconditions: [{ key: "{{ request.operation || 'BACKGROUND' }}", operator: Equals, value: UPDATE }]\nvalidate: { deny: {} }`,
      ['services UPDATE'],
    ],
    [
      'match: { any: [{ resources: { kinds: [Service], operations: [DELETE] } }, { resources: { kinds: [Pod/exec] } }] }\nvalidate: { deny: {} }',
      ['services DELETE', 'pods/exec CREATE,UPDATE,DELETE,CONNECT'],
    ],
  ])('of %j', (rule, expected) => {
    expect(targets(rule)).toEqual(expected);
  });

  test('have the selectors that every rule implies, and then need no access', () => {
    const rule = (name, namespace) => ({
      name,
      match: {
        resources: {
          kinds: ['Service'],
          namespaces: [namespace],
          namespaceSelector: { matchLabels: { a: 'b' } },
        },
      },
      validate: { deny: {} },
    });
    const declaration = declared(policyWith([rule('one', 'x'), rule('two', 'y')]));
    expect(declaration.namespaceSelector.matchExpressions).toEqual([
      { key: 'kubernetes.io/metadata.name', operator: 'In', values: ['x', 'y'] },
      { key: 'a', operator: 'In', values: ['b'] },
    ]);
    expect(declaration.access).toBeUndefined();
    expect(
      declared(policyWith([rule('one', 'x'), rule('two', 'y*')])).namespaceSelector
        .matchExpressions,
    ).toHaveLength(1);
  });
});

test.each([
  ['patchStrategicMerge: { spec: { a: "{{ request.name }}" } }', true],
  ['patchStrategicMerge: { spec: { a: "x-{{ @ }}" } }', false],
  ['patchesJson6902: "- { op: add, path: /spec/a/-, value: 1 }"', false],
])('beside %s, another mutator has a webhook for its selector: %s', (patch, isApart) => {
  const selecting = policyWith(
    `match: { resources: { kinds: [Pod], namespaceSelector: { matchLabels: { a: b } } } }
mutate: { patchStrategicMerge: { spec: { b: 1 } } }`,
    {},
    { name: 'gold' },
  );
  const { namespaceSelector, access } = declared([selecting, policyWith(`mutate: { ${patch} }`)]);
  expect([!!namespaceSelector, !access]).toEqual([isApart, isApart]);
});

test('an exception whose policy is not there draws a warning', () => {
  const exceptions = ['house', 'huose'].map((policyName) => ({ policyName, ruleNames: ['r'] }));
  const folder = folderWith({
    'house.yaml': policyWith('validate: { deny: {} }'),
    'legacy.yaml': {
      apiVersion: 'kyverno.io/v2',
      kind: 'PolicyException',
      metadata: { name: 'legacy' },
      spec: { exceptions, match: { resources: { kinds: ['Pod'] } } },
    },
  });
  expect(loadFolder(folder, folder, folderParams.parse({})).warnings).toMatchObject([
    { message: expect.stringContaining('it excuses nothing of huose, which is not loaded') },
  ]);
});

const reading = (entry) => policyWith(`context: [{ name: x, ${entry} }]\nvalidate: { deny: {} }`);

test.each([
  [
    'configMap: { name: a, namespace: b }',
    { resource: { group: '', plural: 'configmaps' }, verbs: ['get'], namespace: 'b', names: ['a'] },
  ],
  [
    'apiCall: { urlPath: "/api/v1/namespaces/{{ request.namespace }}" }',
    { resource: { group: '', plural: 'namespaces' }, verbs: ['get'] },
  ],
  [
    'apiCall: { urlPath: "/apis/apps/v1/namespaces/{{ request.namespace }}/deployments" }',
    { resource: { group: 'apps', plural: 'deployments' }, verbs: ['list'] },
  ],
  [
    'apiCall: { urlPath: "/apis/batch/v1/{{ request.name }}" }',
    { resource: { group: 'batch', plural: 'jobs' }, verbs: ['get', 'list'] },
  ],
])('%s may read what it names', (entry, permission) => {
  expect(
    declared(reading(entry), { reads: [{ group: 'batch', resources: ['jobs'] }] }).access,
  ).toEqual([permission]);
});

test.each([
  [
    reading('apiCall: { service: { url: "https://service.invalid" } }'),
    'service is not supported; call the service from a policy in TypeScript',
  ],
  [
    reading('apiCall: { urlPath: "/api/v1/{{ request.name }}" }'),
    'list what it may be in params.reads',
  ],
  [reading('apiCall: { urlPath: /api/v1/namespaces, method: POST }'), 'admission never writes'],
  [reading('globalReference: { name: cache }'), 'put the GlobalContextEntry cache in the folder'],
  [reading('variable: { jmesPath: request.uid }'), 'request.uid is not supported'],
  [reading('variable: { jmesPath: "a..b" }'), '"a..b" is not JMESPath'],
  [
    reading('variable: { jmesPath: "is_external_url(a)" }'),
    'the function is_external_url() is not supported',
  ],
  [
    policyWith('mutate: { targets: [{ kind: Pod }], patchStrategicMerge: {} }'),
    'changing stored objects needs a controller',
  ],
  [policyWith('validate: { deny: {}, unless: true }'), 'unless is not a field that is known here'],
  [
    policyWith('validate: { deny: { conditions: [{ key: 1, operator: Is }] } }'),
    'is not an operator',
  ],
  [policyWith('validate: { pattern: { a: "$(./../b)" } }'), '$(./../b) refers to nothing'],
  [
    policyWith('validate: { cel: { expressions: [{ expression: "nope" }] } }'),
    "undeclared reference to 'nope'",
  ],
  [
    yaml('{ apiVersion: kyverno.io/v2, kind: CleanupPolicy, metadata: { name: house } }'),
    'deleting on a schedule needs a controller',
  ],
])('refusal %# names the policy and says: %s', (policy, words) => {
  expect(() => load(policy)).toThrow(words);
  expect(() => load(policy)).toThrow('Policy/house');
});

test('a policy loads as kubectl prints it, with empty bodies and a status', () => {
  const stored = policyWith(
    '{ exclude: { resources: {} }, generate: { clone: {} }, mutate: {}, validate: { deny: {} } }',
  );
  expect(load({ ...stored, status: { ready: true } })).toHaveLength(1);
});

const denyIf = (key, value) =>
  `deny: { conditions: [{ key: "${key}", operator: AnyIn, value: "${value}" }] }`;
const inLoop = (check) => `foreach: [{ list: request.object.spec.containers, ${check} }]`;

test.each([
  ['pattern: { spec: { containers: [{ image: "*:*" }] } }', true],
  ['podSecurity: { level: baseline }', true],
  [inLoop(denyIf('{{ keys(element) }}', 'command')), true],
  ['pattern: { metadata: { name: "{{ request.object.metadata.labels.app }}" } }', undefined],
  [denyIf('{{ request.object.spec.a }}', '{{ request.object.spec.b }}'), undefined],
  [denyIf('{{ regex_match(request.name, request.name) }}', 'a'), undefined],
  [inLoop(denyIf('{{ request.object.spec.volumes[].name }}', 'a')), undefined],
  [inLoop(denyIf('{{\\nrequest.object.spec.volumes[].name }}', 'a')), undefined],
  [denyIf('{{ request.object.spec.a[?@ == $.request.object.spec.b] }}', 'a'), undefined],
  [denyIf('{{ {a: request.object}.a.{{ request.name }} }}', 'a'), undefined],
  ['foreach: [{ list: "request.object.{{ request.object.spec.a }}", deny: {} }]', undefined],
  [inLoop(inLoop('deny: {}')), undefined],
  ['cel: { expressions: [{ expression: "true" }] }', undefined],
])('the work of %s is bounded: %s', (check, expected) => {
  expect(declared(policyWith(`validate: { ${check} }`)).bounded).toBe(expected);
});

test('a GitOps folder loads, with its tests and its other files', () => {
  const document = (apiVersion, kind) => ({ apiVersion, kind, metadata: { name: 'house' } });
  const policy = policyWith('validate: { deny: {} }');
  const folder = folderWith({
    'house.yaml': policy,
    'kustomization.yaml': 'resources: [house.yaml]',
    'tests/kyverno-test.yaml': document('cli.kyverno.io/v1alpha1', 'Test'),
    'tests/values.yaml': 'apiVersion: cli.kyverno.io/v1alpha1\nkind: Values\nglobalValues: {}',
    'tests/chainsaw-test.yaml': document('chainsaw.kyverno.io/v1alpha1', 'Test'),
    'tests/ready.yaml': {
      ...document('kyverno.io/v1', 'ClusterPolicy'),
      spec: { validationFailureAction: 'Enforce' },
      status: { "(conditions[?type == 'Ready'])": [{ status: 'True' }] },
    },
    'tests/any-ready.yaml':
      'apiVersion: kyverno.io/v1\nkind: ClusterPolicy\nstatus: { ready: true }',
    'tests/report.yaml': document('wgpolicyk8s.io/v1alpha2', 'PolicyReport'),
  });
  const { parts } = loadFolder(folder, folder, folderParams.parse({}));
  expect(parts.flatMap(({ data }) => data.policies)).toMatchObject([{ policy: { name: 'house' } }]);
});
