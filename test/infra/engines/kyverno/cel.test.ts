import { describe, expect, test } from 'vitest';
import { readCelPolicies } from '../../../../infra/engines/kyverno/cel/index.ts';
import { loadDocuments } from '../../../../infra/loaders/policy-folder.ts';
import { clusterHolding } from '../../../../infra/suites/trial.ts';
import { celGenerator } from '../../../../shared/kyverno/cel/generating/generator.ts';
import { requestFor } from '../../../../shared/review/request-for.ts';
import { builtInResources } from '../../../../shared/simulator/kinds.ts';
import { applied, configMap, rule } from '../../../harness/admission-policies.ts';
import { celPolicy, exceptionTo, validating, validationsOf } from '../../../harness/kyverno-cel.ts';
import { namespace } from '../../../harness/objects.ts';
import { documentsOf, load } from '../../../shared/kyverno/policies.ts';

const loaded = (...objects) => loadDocuments(documentsOf(objects));
const namespaced = (expression) =>
  celPolicy(
    'NamespacedValidatingPolicy',
    { validations: validationsOf(expression) },
    { namespace: 'shop' },
  );
const generating = (entry, spec = {}) =>
  celPolicy('GeneratingPolicy', {
    matchConstraints: { resourceRules: [rule('namespaces')] },
    generate: [typeof entry === 'string' ? { expression: entry } : entry],
    ...spec,
  });
const COPY =
  "generator.Apply(object.metadata.name, [resource.Get('v1', 'configmaps', 'home', 'ca')])";

test.each([
  [validating('object.spec.('), 'spec.validations[0].expression: Syntax error'],
  [validating('variables.absent'), 'absent'],
  [validating('true', { validation: [] }), 'validation is not a field that is known here'],
  [validating('true', { matchConstraints: {} }), 'needs resourceRules'],
  [validating('true', { evaluation: { mode: 'Envoy' } }), 'must be Kubernetes or JSON'],
  [validating("http.Get('https://example.com').ok"), 'calls the http library'],
  [validating("resource.Post('v1', 'configmaps', {}) != null"), 'admission never writes'],
  [
    validating("resource.List('v1', object.kind, '') != null"),
    'list what it may be in params.reads',
  ],
  [validating("globalContext.Get('absent', '') != null"), 'GlobalContextEntry absent'],
  [validating("image.GetMetadata('nginx') != null"), 'list them in params.registries'],
  [namespaced("resource.List('v1', 'nodes', '') != null"), "beyond the policy's namespace"],
  [namespaced("resource.List('v1', 'pods', 'blog') != null"), "beyond the policy's namespace"],
  [exceptionTo('ValidatingPolicy', 'nothing'), "undeclared reference to 'nothing'"],
  [celPolicy('DeletingPolicy', {}), 'use a CronJob'],
  [
    celPolicy('MutatingPolicy', {
      mutations: [applied('Object{}')],
      evaluation: { mutateExisting: { enabled: true } },
    }),
    'needs a controller',
  ],
  [generating("generator.Apply('a', [object.spec])"), 'only known at run time'],
  [
    generating(COPY, {
      matchConditions: [{ name: 'by', expression: "request.userInfo.username != ''" }],
    }),
    'knows neither the requester nor the old object',
  ],
  [
    generating(COPY, {
      matchConstraints: { resourceRules: [rule('pods', { operations: ['DELETE'] })] },
    }),
    'only CREATE and UPDATE can be triggers',
  ],
  [
    generating(COPY, { matchConstraints: { resourceRules: [rule('pods/eviction')] } }),
    'leaves nothing stored',
  ],
  ...['random()', 'random.random()', 'time.now()'].map((expression) => [
    generating(COPY, {
      variables: [{ name: 'v', expression }],
      evaluation: { synchronize: { enabled: true } },
    }),
    'gives another object each time',
  ]),
  [generating({ template: { value: 'a: (( 1', interpolate: 'cel' } }), 'that no )) closes'],
  [
    celPolicy('ImageValidatingPolicy', {
      attestors: [{ name: 'a', cosign: { key: { data: 'x' } } }],
    }),
    'must be a public key in PEM',
  ],
  [
    celPolicy('ImageValidatingPolicy', {
      validations: validationsOf("verifyImageSignatures('a', [attestors.absent]) > 0"),
    }),
    'attestors.absent is not declared',
  ],
])('refusal %#', (object, reason) => {
  expect(() => loaded(object)).toThrow(reason);
});

test.each([
  ['true', undefined],
  [
    "resource.Get('v1', 'configmaps', 'shop', 'one') != null",
    [{ resource: { plural: 'configmaps' }, verbs: ['get'], namespace: 'shop', names: ['one'] }],
  ],
  [
    "resource.List('apps/v1', 'deployments', object.metadata.namespace) != null",
    [{ resource: { group: 'apps', plural: 'deployments' }, verbs: ['list'] }],
  ],
  ["namespaceObject.metadata.name != ''", [{ resource: { plural: 'namespaces' }, verbs: ['get'] }]],
])('the access of %s', (expression, access) => {
  expect({ access: load(validating(expression))[0].bound.declaration.access }).toMatchObject({
    access,
  });
});

describe('a GeneratingPolicy', () => {
  const source = configMap(
    { name: 'ca', namespace: 'home', uid: '1', resourceVersion: '7' },
    { pem: 'x' },
  );
  const generatorOf = (...objects) =>
    celGenerator(readCelPolicies(loaded(...objects).folder)[0].policy);
  const madeBy = (generator, stored = []) =>
    generator.generate(
      requestFor(namespace('shop'), { resources: builtInResources() }),
      clusterHolding(stored),
    );

  test('copies an object, without what the server gave it', async () => {
    const generator = generatorOf(generating(COPY));
    expect(generator.sources).toMatchObject([{ namespace: 'home', name: 'ca' }]);
    expect(await madeBy(generator, [source])).toEqual([
      configMap({ name: 'ca', namespace: 'shop' }, { pem: 'x' }),
    ]);
  });

  test('has its copies go with their source only if it synchronizes', async () => {
    const evaluation = { synchronize: { enabled: true } };
    expect(await madeBy(generatorOf(generating(COPY, { evaluation })))).toEqual([]);
    await expect(madeBy(generatorOf(generating(COPY)))).rejects.toThrow('"ca" not found');
  });

  test('gives no namespace to a kind that has none', async () => {
    const role = {
      apiVersion: 'rbac.authorization.k8s.io/v1',
      kind: 'ClusterRole',
      metadata: { name: 'reader' },
    };
    const generator = generatorOf(generating(`generator.Apply('shop', [${JSON.stringify(role)}])`));
    expect(await madeBy(generator)).toEqual([role]);
  });

  test('leaves all as it is under an exception', async () => {
    const generator = generatorOf(generating(COPY), exceptionTo('GeneratingPolicy', 'true'));
    expect(await madeBy(generator, [source])).toBeUndefined();
  });

  test("fills in a template, where a value's text stays text", async () => {
    const value = `
apiVersion: v1
kind: ConfigMap
metadata:
  name: about
  namespace: (( object.metadata.name ))
data:
  note: for (( object.metadata.name + variables.tail ))
`;
    const variables = [{ name: 'tail', expression: "'\\nkind: Secret'" }];
    const generator = generatorOf(
      generating({ template: { value, interpolate: 'cel' } }, { variables }),
    );
    expect(await madeBy(generator)).toEqual([
      configMap({ name: 'about', namespace: 'shop' }, { note: 'for shop\nkind: Secret' }),
    ]);
  });
});
