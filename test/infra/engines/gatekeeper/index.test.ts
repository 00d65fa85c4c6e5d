import { describe, expect, test } from 'vitest';
import { loadDeployment } from '../../../../infra/config/load.ts';
import { configFile } from '../../../harness/files.ts';
import {
  celCode,
  config,
  constraint,
  gatekeeperObject,
  kinds,
  loaded,
  mutator,
  rulesOf,
  saying,
  template,
} from '../../../harness/gatekeeper.ts';

const declared = (spec, ...more) => loaded([saying(), constraint(spec), ...more]).declaration;

describe('the webhook of a constraint', () => {
  test.each([
    [
      kinds('', 'Pod'),
      ['pods CREATE,UPDATE', 'pods/ephemeralcontainers UPDATE', 'pods/resize UPDATE'],
    ],
    [
      [{ apiGroups: ['', 'apps'], kinds: ['ConfigMap', 'Deployment'] }],
      ['configmaps CREATE,UPDATE', 'apps/deployments CREATE,UPDATE'],
    ],
    [
      kinds('autoscaling', 'Scale'),
      ['apps/deployments', 'apps/replicasets', 'apps/statefulsets', 'replicationcontrollers'].map(
        (name) => `${name}/scale UPDATE`,
      ),
    ],
    [kinds('', 'PodExecOptions'), ['pods/exec CONNECT']],
    [kinds('example.com', 'Widget'), ['example.com/* CREATE,UPDATE']],
  ])('for %j', (entries, rules) => {
    expect(rulesOf(declared({ match: { kinds: entries } }))).toEqual(rules);
  });

  test('selects namespaces and objects where a selector can, and needs no access', () => {
    const match = {
      namespaces: ['b', 'a'],
      excludedNamespaces: ['x', 'y-*'],
      namespaceSelector: { matchLabels: { stage: 'live' } },
      labelSelector: { matchLabels: { tier: 'web' } },
    };
    const excluding = config({ match: [{ excludedNamespaces: ['z'], processes: ['*'] }] });
    const { namespaceSelector, objectSelector, access } = declared({ match }, excluding);
    const terms = [namespaceSelector, objectSelector].flatMap(({ matchExpressions }) =>
      matchExpressions.map((one) => Object.values(one).join(' ')),
    );
    expect([terms, access]).toEqual([
      [
        'admission.gatekeeper.sh/ignore DoesNotExist',
        'kubernetes.io/metadata.name In a,b',
        'kubernetes.io/metadata.name NotIn x,z',
        'stage In live',
        'tier In web',
      ],
      undefined,
    ]);
  });

  test('is not narrowed by name if a namespace is a glob', () => {
    expect(
      declared({ match: { namespaces: ['a', 'b-*'] } }).namespaceSelector.matchExpressions,
    ).toHaveLength(1);
  });
});

describe('a folder', () => {
  const assign = (location, parameters = {}, spec = {}) =>
    mutator('Assign', location, { assign: { value: 1 }, ...parameters }, spec);
  const pathTest = (subPath, condition) => ({ subPath, condition });
  const image = (parameters) => mutator('AssignImage', 'spec.image', parameters);

  test.each([
    [[constraint()], 'Rule/the-rule: no ConstraintTemplate here defines Rule; add it'],
    [[saying(), constraint({ match: { namespace: ['a'] } })], 'spec.match.namespace: unknown key'],
    [
      [saying(), constraint({ match: { namespaces: ['a*b'] } })],
      'may have a * only at its start and its end',
    ],
    [
      [saying(), constraint({ enforcementAction: 'block' })],
      'must be one of deny, warn, dryrun, scoped',
    ],
    [[saying(), constraint({ enforcementAction: 'scoped' })], 'needs scopedEnforcementActions'],
    [
      [template({ code: [{ engine: 'Other', source: {} }] }), constraint()],
      'needs rego, or code for the engine',
    ],
    [
      [template(celCode({ variables: [{ name: 'a', expression: '1 +' }] })), constraint()],
      /policies.yaml:\d+:\d+: ConstraintTemplate\/rule: /,
    ],
    [
      [gatekeeperObject('externaldata', 'Provider', 'scanner', {})],
      'Provider/scanner: external data is not supported',
    ],
    [
      [gatekeeperObject('mutations', 'Asign', 'a', {})],
      'the kind Asign of mutations.gatekeeper.sh/v1beta1 is not supported',
    ],
    [
      [assign('spec.a', { assign: { externalData: { provider: 'p' } } })],
      'external data is not supported',
    ],
    [[assign('spec.a', { assign: {} })], 'needs either value or fromMetadata'],
    [[assign('spec.a', {}, { applyTo: undefined })], 'spec.applyTo: is required'],
    [[assign('spec.a/b')], 'expected a name or name[key: value], found "a/b"'],
    [[assign('spec.')], 'found the end'],
    [[assign('metadata.name')], 'only AssignMetadata changes'],
    [[assign('spec.containers[name: a].name')], 'would change name'],
    [[assign('spec.containers[name: *]')], 'cannot end in [key: *]'],
    [[assign('spec.containers[name: a]')], 'an object whose name is "a"'],
    [
      [assign('spec.a', { pathTests: [pathTest('spec.b', 'MustExist')] })],
      'must be the location, or its beginning',
    ],
    [
      [
        assign('spec.a', {
          pathTests: [pathTest('spec', 'MustNotExist'), pathTest('spec.a', 'MustExist')],
        }),
      ],
      'at or below one that must not',
    ],
    [
      [mutator('AssignMetadata', 'metadata.labels.a.b', { assign: { value: 'c' } })],
      'must be metadata.labels.<key>',
    ],
    [
      [mutator('AssignMetadata', 'metadata.labels.a', { assign: { value: true } })],
      'must be a string',
    ],
    [[image({})], 'needs assignDomain, assignPath or assignTag'],
    [[image({ assignTag: 'latest' })], 'must be :tag or @digest'],
    [[image({ assignPath: 'a.b/c' })], 'needs assignDomain too'],
    [
      [assign('spec.list[name: a].b'), assign('spec.list.b', {}, { name: 'other' })],
      'disagree on the shape of a field',
    ],
    [[image({ assignTag: ':1' }), assign('spec.image.b')], 'disagree on the shape of a field'],
  ])('is refused (%#)', (documents, message) => {
    expect(() => loaded(documents)).toThrow(message);
  });

  test('runs nothing for a lone template, a status, or the constraint of a template that is left out', () => {
    const status = gatekeeperObject('status', 'ConstraintPodStatus', 'a', {});
    expect(loaded([template({ rego: 'not rego' }), status]).policies).toEqual([]);
    expect(loaded([saying(), constraint()], { leaveOut: ['rule'] }).policies).toEqual([]);
  });

  test('warns of what has no effect', () => {
    const misnamed = gatekeeperObject('config', 'Config', 'settings', {});
    expect(
      loaded([misnamed, saying(), constraint({ match: { kinds: kinds('apps', 'Pod') } })]).warnings,
    ).toEqual([
      'Config/settings: it has no effect, because Gatekeeper reads only the one named config',
      'Rule/the-rule: it never runs, because no request can match it',
    ]);
  });

  test('prunes parameters with a warning, unless the schema is a legacy one', () => {
    const strict = saying('"no"', { type: 'object', properties: {} });
    const legacy = { ...strict, apiVersion: 'templates.gatekeeper.sh/v1beta1' };
    const warnings = [strict, legacy].map(
      (one) => loaded([one, constraint({ parameters: { extra: 1 } })]).warnings,
    );
    expect(warnings).toEqual([
      [
        "Rule/the-rule: spec.parameters.extra: is dropped, because the template's schema does not have it",
      ],
      [],
    ]);
  });
});

test('a folder may hold suites, with no name or the same one', () => {
  const suite = (more) => ({ apiVersion: 'test.gatekeeper.sh/v1alpha1', kind: 'Suite', ...more });
  const files = {
    'policies/template.yaml': saying(),
    'policies/constraint.yaml': constraint({ match: { kinds: kinds('', 'Pod') } }),
    'policies/a/suite.yaml': suite({ tests: [] }),
    'policies/b/suite.yaml': suite({ metadata: { name: 'rule' }, tests: [] }),
    'policies/c/suite.yaml': suite({ metadata: { name: 'rule' }, tests: [{ name: 'other' }] }),
  };
  const file = configFile({ functions: { existing: { use: './policies' } } }, files);
  expect(loadDeployment(file).functions.map(({ name }) => name)).toContain(
    'existing/Rule/the-rule',
  );
});
