import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { packagePath } from '../../../../infra/package-root.ts';
import { runTests } from '../../../../infra/test-runs/run.ts';
import { toYaml } from '../../../../infra/yaml/write.ts';
import { folderWith } from '../../../harness/files.ts';
import { pod, policyWith, workload } from '../../../shared/kyverno/policies.ts';

async function casesIn(path) {
  const cases = [];
  for await (const result of runTests([path])) cases.push(...result.cases);
  return cases;
}

/** One expectation of the rule `r`, about the Pod `web`, unless `result` says otherwise. */
async function caseOf(rule, result, { resources = [pod()], files, ...test } = {}) {
  const folder = folderWith({
    'policy.yaml': policyWith(rule),
    'resources.yaml': toYaml(resources),
    'kyverno-test.yaml': {
      apiVersion: 'cli.kyverno.io/v1alpha1',
      kind: 'Test',
      policies: ['policy.yaml'],
      resources: ['resources.yaml'],
      results: [{ policy: 'house', rule: 'r', resources: ['web'], ...result }],
      ...test,
    },
    ...files,
  });
  const [{ outcome, message }] = await casesIn(join(folder, 'kyverno-test.yaml'));
  return [outcome, message].filter(Boolean).join(': ');
}

const NEEDS_A_TEAM = "validate: { pattern: { metadata: { labels: { team: '?*' } } } }";
const denyIf = (key, value) =>
  `validate: { deny: { conditions: [{ key: "{{ ${key} }}", operator: Equals, value: ${value} }] } }`;
const FAIL = { result: 'fail' };

test("the example's tests pass", async () => {
  const cases = await casesIn(packagePath('examples/kyverno'));
  expect(cases.map(({ outcome }) => outcome)).toEqual(Array(5).fill('passed'));
});

describe('a result', () => {
  test('that differs says what was found', async () => {
    expect(await caseOf(NEEDS_A_TEAM, FAIL)).toBe('passed');
    expect(await caseOf(NEEDS_A_TEAM, { result: 'pass' })).toBe(
      'failed: expected pass, found fail: validation error: rule r failed at path /metadata/labels/',
    );
  });

  test('is a warning for a resource that is not scored', async () => {
    const resources = [pod({}, { annotations: { 'policies.kyverno.io/scored': 'false' } })];
    expect(await caseOf(NEEDS_A_TEAM, { result: 'warn' }, { resources })).toBe('passed');
  });

  test.each(['r', 'autogen-r'])('names a rule of autogen as %s', async (rule) => {
    const resources = [workload('Deployment', pod())];
    expect(await caseOf(NEEDS_A_TEAM, { ...FAIL, rule }, { resources })).toBe('passed');
  });

  test.each(['web-', 'shop/'])(
    'names an object that has only a generateName as %s',
    async (name) => {
      const resources = [pod({}, { name: undefined, generateName: 'web-' })];
      expect(await caseOf(NEEDS_A_TEAM, { ...FAIL, resources: [name] }, { resources })).toBe(
        'passed',
      );
    },
  );

  test('cannot expect a denial of what the rule does not match', async () => {
    const rule = `match: { resources: { kinds: [Service] } }\n${NEEDS_A_TEAM}`;
    expect(await caseOf(rule, FAIL)).toBe(
      'failed: expected fail, found skip: the resource is not matched',
    );
    expect(await caseOf(rule, { result: 'skip' })).toBe('passed');
  });

  test("is about the namesake in its resource's namespace", async () => {
    const policies = ['blog', 'shop'].map((namespace) => ({
      ...policyWith(NEEDS_A_TEAM, {}, { namespace }),
      kind: 'Policy',
    }));
    const files = { 'policy.yaml': toYaml(policies) };
    expect(await caseOf(NEEDS_A_TEAM, { result: 'pass' }, { files })).toMatch(/^failed: /);
  });

  test('compares the patched resource', async () => {
    const rule = 'mutate: { patchStrategicMerge: { metadata: { labels: { team: shop } } } }';
    const against = (team) =>
      caseOf(
        rule,
        { result: 'pass', patchedResources: 'patched.yaml' },
        { files: { 'patched.yaml': pod({}, { labels: { team } }) } },
      );
    expect(await against('shop')).toBe('passed');
    expect(await against('blog')).toBe(
      'failed: in the patched resource, metadata.labels.team is "shop", not "blog"',
    );
  });

  test("does not hold the API server's defaults against a MutatingAdmissionPolicy", async () => {
    const expression = "Object{ metadata: Object.metadata{ labels: {'team': 'shop'} } }";
    const rules = [
      { apiGroups: [''], apiVersions: ['v1'], resources: ['pods'], operations: ['CREATE'] },
    ];
    const files = {
      'patched.yaml': pod({}, { labels: { team: 'shop' } }),
      'policy.yaml': {
        apiVersion: 'admissionregistration.k8s.io/v1beta1',
        kind: 'MutatingAdmissionPolicy',
        metadata: { name: 'house' },
        spec: {
          matchConstraints: { resourceRules: rules },
          reinvocationPolicy: 'Never',
          mutations: [{ patchType: 'ApplyConfiguration', applyConfiguration: { expression } }],
        },
      },
    };
    const result = { result: 'pass', patchedResources: 'patched.yaml' };
    expect(await caseOf(NEEDS_A_TEAM, result, { files })).toBe('passed');
  });

  test('cannot expect a denial by way of a patch that differs', async () => {
    const files = { 'patched.yaml': pod({}, { labels: { team: 'shop' } }) };
    const rule = "validate: { pattern: { metadata: { name: '?*' } } }";
    expect(await caseOf(rule, { ...FAIL, patchedResources: 'patched.yaml' }, { files })).toMatch(
      /^failed: expected fail, found pass/,
    );
  });

  test.each([
    ['kind: Secret', 'data: { key: YQ== }', 'data: { key: Yg== }', /^failed: .*data.key differs$/],
    ['kind: Secret', 'rules: [{}]', 'rules: []', /^failed: .*rules is \[\{\}\], not absent$/],
    ['# nothing yet', 'type: a', '', /^not-run: made.yaml holds no object/],
  ])('with %s, holds %s against %s', async (kind, made, stated, outcome) => {
    const rule = `generate: { apiVersion: v1, kind: Secret, name: a, namespace: shop, data: { ${made} } }`;
    const text = `${kind}\napiVersion: v1\nmetadata: { name: a, namespace: shop }\n${stated}`;
    const result = { result: 'pass', generatedResource: 'made.yaml' };
    expect(await caseOf(rule, result, { files: { 'made.yaml': text } })).toMatch(outcome);
  });

  test('compares a clone', async () => {
    const map = (namespace, colour) => ({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: 'theme', namespace },
      data: { colour },
    });
    const against = (colour) =>
      caseOf(
        'generate: { apiVersion: v1, kind: ConfigMap, name: theme, namespace: "{{ request.namespace }}", clone: { namespace: default, name: theme } }',
        { result: 'pass', generatedResource: 'made.yaml', cloneSourceResource: 'source.yaml' },
        { files: { 'source.yaml': map('default', 'red'), 'made.yaml': map('shop', colour) } },
      );
    expect(await against('red')).toBe('passed');
    expect(await against('blue')).toBe(
      'failed: in the generated ConfigMap theme, data.colour is "red", not "blue"',
    );
  });
});

describe('a test states', () => {
  const MODE = `context: [{ name: settings, configMap: { name: settings } }]\n${denyIf('settings.data.mode', 'closed')}`;
  const ofPolicy = (given) => ({ values: { policies: [{ name: 'house', ...given }] } });
  const closed = { 'settings.data.mode': 'closed' };

  test.each([
    ['a global value', MODE, { values: { globalValues: closed } }],
    ["a rule's value", MODE, ofPolicy({ rules: [{ name: 'r', values: closed }] })],
    ["a resource's value", MODE, ofPolicy({ resources: [{ name: 'web', values: closed }] })],
    [
      'values in a file',
      MODE,
      { variables: 'values.yaml', files: { 'values.yaml': { globalValues: closed } } },
    ],
    [
      'the operation',
      denyIf('request.operation', 'DELETE'),
      { values: { globalValues: { 'request.operation': 'DELETE' } } },
    ],
    [
      'a field of the object',
      'validate: { pattern: { metadata: { namespace: shop } } }',
      { values: { globalValues: { 'request.object.metadata.namespace': 'blog' } } },
    ],
    [
      'the requester',
      denyIf('request.userInfo.username', 'intern'),
      { userinfo: 'user.yaml', files: { 'user.yaml': { userInfo: { username: 'intern' } } } },
    ],
    [
      "a namespace's labels",
      'match: { resources: { kinds: [Pod], namespaceSelector: { matchLabels: { tier: prod } } } }\nvalidate: { deny: {} }',
      { values: { namespaceSelector: [{ name: 'shop', labels: { tier: 'prod' } }] } },
    ],
  ])('%s', async (_, rule, given) => {
    expect(await caseOf(rule, FAIL, given)).toBe('passed');
    expect(await caseOf(rule, FAIL)).not.toBe('passed');
  });
});

test.each([
  [
    'a read that it does not answer',
    `context: [{ name: pods, apiCall: { urlPath: /api/v1/pods } }]\n${denyIf('pods.kind', 'List')}`,
    {},
    'it reads pods from the cluster',
  ],
  [
    'a registry',
    `context: [{ name: image, imageRegistry: { reference: registry.invalid/web } }]\n${denyIf('image.registry', 'a')}`,
    {},
    'it asks a registry about registry.invalid/web',
  ],
  [
    'a URL',
    NEEDS_A_TEAM,
    { policies: ['https://policies.invalid/a.yaml'] },
    'tests use no network',
  ],
  ['a missing file', NEEDS_A_TEAM, { resources: [pod({}, { name: 'other' })] }, 'no resource web'],
  ['a refused policy', 'validate: { manifests: { attestors: [] } }', {}, 'the policy is refused'],
  ['a misspelt field', NEEDS_A_TEAM, { varaibles: 'values.yaml' }, 'varaibles'],
])('a case with %s is not run', async (_, rule, given, reason) => {
  const found = await caseOf(rule, FAIL, given);
  expect(found).toMatch(/^not-run: /);
  expect(found).toContain(reason);
});

test('a result for a rule that the policy does not have is not run', async () => {
  expect(await caseOf(NEEDS_A_TEAM, { result: 'pass', rule: 'other' })).toBe(
    'not-run: the policy has no rule other',
  );
});
