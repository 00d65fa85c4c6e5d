import { describe, expect, test } from 'vitest';
import { loadDeployment } from '../../../../infra/config/load.ts';
import { readDocuments } from '../../../../infra/loaders/documents.ts';
import { clusterHolding, decisionsOn, policiesFrom } from '../../../../infra/suites/trial.ts';
import { toYaml } from '../../../../infra/yaml/write.ts';
import { Pod } from '../../../../shared/index.ts';
import { requestFor } from '../../../../shared/review/request-for.ts';
import {
  applied,
  boundPolicy,
  configMap,
  jsonPatch,
  rule,
  WIDGETS,
} from '../../../harness/admission-policies.ts';
import { checked, simulatorFor } from '../../../harness/check.ts';
import { configFile, folderWith } from '../../../harness/files.ts';
import { pod } from '../../../harness/objects.ts';

const validations = [{ expression: 'false' }];
const paramKind = { apiVersion: 'v1', kind: 'ConfigMap' };

function load(documents, params) {
  const text = typeof documents === 'string' ? documents : toYaml(documents);
  const config = { functions: { existing: { use: './p.yaml', params } } };
  return loadDeployment(configFile(config, { 'p.yaml': text }));
}

const declared = (documents) => load(documents).functions.map(({ bound }) => bound.declaration);

async function judge(documents, object = pod('web'), stored = []) {
  const policies = policiesFrom(readDocuments([folderWith({ 'p.yaml': toYaml(documents) })]));
  const request = requestFor(object, { resources: [Pod] });
  const { decisions, request: after } = await decisionsOn(
    policies,
    request,
    clusterHolding(stored),
  );
  const messages = decisions.flatMap(({ violations }) => violations.map(({ message }) => message));
  return { ...decisions[0], messages, object: after.object };
}

describe('loading', () => {
  test('every expression that does not compile is reported at its line and column', () => {
    const text = `apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: { name: broken }
spec:
  matchConstraints:
    resourceRules: [{ apiGroups: [''], apiVersions: [v1], resources: [pods], operations: [CREATE] }]
  validations:
    - expression: |
        true &&
          objet.spec.hostPID
    - expression: params.data.x == 'y'
`;
    expect(() => load(text)).toThrow(
      /p\.yaml:10:11: .*undeclared reference to 'objet'.*\n.*p\.yaml:11:19: .*'params'/,
    );
  });

  const [policy, binding] = boundPolicy('p', { validations });
  const onWebhooks = rule('admissionregistration.k8s.io:validatingwebhookconfigurations');
  test.each([
    [[binding], 'its ValidatingAdmissionPolicy p is not in the folder'],
    [[{ ...policy, kind: 'Other' }], 'its kind is not supported'],
    [
      [{ ...policy, apiVersion: 'admissionregistration.k8s.io/v2' }],
      'its version is not supported',
    ],
    [boundPolicy('p', { validations, validation: [] }), 'spec.validation: unknown key'],
    [boundPolicy('p', { validations, matchConstraints: {} }), 'needs resourceRules'],
    [boundPolicy('p', { validations }, { paramRef: {} }), 'needs either a name or a selector'],
    [
      boundPolicy('p', { mutations: [{ patchType: 'JSONPatch' }] }),
      'needs either applyConfiguration',
    ],
    [
      boundPolicy('p', { validations, matchConstraints: { resourceRules: [onWebhooks] } }),
      'leave this policy in the cluster',
    ],
  ])('%# is refused', (documents, message) => {
    expect(() => load(documents)).toThrow(message);
  });

  test('a policy without a binding is warned of, and webhook configurations are passed over', () => {
    const webhooks = { ...binding, kind: 'ValidatingWebhookConfiguration' };
    const { functions, warnings } = load([policy, webhooks]);
    expect(functions).toEqual([]);
    expect(warnings).toContainEqual(expect.stringContaining('has no binding, so it does nothing'));
  });

  test('a policy that is left out takes its bindings with it', () => {
    const [, other] = boundPolicy('other', { validations }, { policyName: 'p' });
    const documents = [policy, other, ...boundPolicy('kept', { validations })];
    const { functions } = load(documents, { leaveOut: ['p'] });
    expect(functions.map(({ bound }) => bound.declaration.origin.name)).toEqual(['kept']);
  });

  test('the rules are what both the policy and its binding match', () => {
    const everything = rule('*:*', { operations: ['*'], scope: 'Namespaced' });
    const excludeResourceRules = [rule('pods', { operations: ['UPDATE'] })];
    const matchResources = {
      resourceRules: [rule('pods'), rule('nodes'), rule('apps:deployments')],
      namespaceSelector: { matchLabels: { stage: 'live' } },
    };
    const spec = {
      validations,
      matchConstraints: { resourceRules: [everything], excludeResourceRules },
    };
    expect(
      declared(boundPolicy('p', spec, { matchResources, validationActions: ['Audit', 'Warn'] })),
    ).toMatchObject([
      {
        on: [
          { plural: 'pods', operations: ['CREATE'] },
          { group: 'apps', plural: 'deployments', operations: ['CREATE', 'UPDATE'] },
        ],
        namespaceSelector: {
          matchExpressions: [{ key: 'stage', operator: 'In', values: ['live'] }],
        },
        strictestMode: 'warn',
      },
    ]);
  });
});

describe('params', () => {
  const withRef = (paramRef, kind = paramKind, messageExpression = 'string(params.data.from)') =>
    boundPolicy(
      'p',
      { paramKind: kind, validations: [{ expression: 'false', messageExpression }] },
      { paramRef },
    );
  const limits = (namespace, from) => configMap({ name: 'limits', namespace }, { from });

  test('those of the folder need no access, and come before those of the cluster', async () => {
    const documents = [...withRef({ name: 'limits', namespace: 'ops' }), limits('ops', 'folder')];
    expect(declared(documents)[0].access).toBeUndefined();
    expect((await judge(documents, pod('web'), [limits('ops', 'cluster')])).messages).toEqual([
      'folder',
    ]);
  });

  test('others are read by name, in the namespace of the request', async () => {
    const documents = [...withRef({ name: 'limits' }), limits('ops', 'folder')];
    expect(declared(documents)[0].access).toMatchObject([
      { resource: { plural: 'configmaps' }, verbs: ['get'], names: ['limits'] },
    ]);
    expect((await judge(documents, pod('web'), [limits('default', 'cluster')])).messages).toEqual([
      'cluster',
    ]);
  });

  test('one without a namespace is used only where the reference says which', async () => {
    const from = async (paramRef) => {
      const documents = [...withRef(paramRef), limits(undefined, 'folder')];
      return (await judge(documents, pod('web'), [limits('default', 'cluster')])).messages;
    };
    expect(await from({ name: 'limits', namespace: 'default' })).toEqual(['folder']);
    expect(await from({ name: 'limits' })).toEqual(['cluster']);
  });

  test('two of one name that differ are refused', () => {
    const documents = [...withRef({ name: 'limits' }), limits('ops', 'a'), limits('ops', 'b')];
    expect(() => load(documents)).toThrow('two params ConfigMap/ops/limits that differ');
  });

  test('a Secret of the folder stays out of the function', () => {
    const secret = { ...limits('ops', 'aHVzaA=='), kind: 'Secret' };
    const documents = [
      ...withRef({ name: 'limits', namespace: 'ops' }, { ...paramKind, kind: 'Secret' }),
      secret,
    ];
    const [{ data, bound }] = load(documents).functions;
    expect(JSON.stringify(data)).not.toContain('aHVzaA');
    expect(bound.declaration.access).toMatchObject([{ namespace: 'ops', names: ['limits'] }]);
  });

  test("a custom kind's get the defaults of its definition", async () => {
    const kind = { apiVersion: 'example.com/v1', kind: 'Widget' };
    const widget = { ...kind, metadata: { name: 'w', namespace: 'default' }, spec: {} };
    const documents = [
      ...withRef({ name: 'w' }, kind, 'string(params.spec.size)'),
      WIDGETS,
      widget,
    ];
    expect((await judge(documents)).messages).toEqual(['2']);
  });

  test('check does not pass what needs params from a cluster', async () => {
    const files = {
      'p.yaml': toYaml(withRef({ name: 'limits', parameterNotFoundAction: 'Allow' })),
    };
    const simulator = simulatorFor({ functions: { existing: { use: './p.yaml' } } }, files);
    expect((await checked([pod('web')], simulator)).results).toMatchObject([
      { policy: 'p', verdict: 'skip', reason: 'the policy reads the cluster, and there is none' },
    ]);
  });
});

describe('errors', () => {
  const failing = { expression: 'object.none == 1' };

  test('one that is ignored is no pass, and excuses no violation', async () => {
    const ignoring = (...all) => boundPolicy('p', { failurePolicy: 'Ignore', validations: all });
    expect(await judge(ignoring(failing))).toMatchObject({
      allowed: true,
      reason: expect.stringContaining('no such key: none'),
    });
    expect((await judge(ignoring(failing, ...validations))).messages).toEqual([
      'failed expression: false',
    ]);
  });

  test('a mutation that fails is refused under Fail, and passed over under Ignore', async () => {
    const mutations = [
      jsonPatch("[JSONPatch{op: 'remove', path: '/spec/none'}]"),
      applied('Object{spec: Object.spec{hostPID: false}}'),
    ];
    expect((await judge(boundPolicy('p', { mutations }))).failure.message).toContain(
      'JSON Patch: remove operation does not apply: the object has no /spec/none',
    );
    const { object } = await judge(boundPolicy('p', { mutations, failurePolicy: 'Ignore' }));
    expect(object.spec.hostPID).toBe(false);
  });

  test("a policy's validations share one budget", async () => {
    const expression = "!object.spec.text.contains('z')";
    const object = pod('web', { text: 'a'.repeat(3_000_000) });
    const repeated = (times) =>
      boundPolicy('p', { validations: Array(times).fill({ expression }) });
    expect((await judge(repeated(2), object)).verdict).toBe('allow');
    expect((await judge(repeated(80), object)).messages).toEqual([
      expect.stringContaining('running out of cost budget'),
    ]);
  });

  test('only a policy that looks at the requester is marked as doing so', async () => {
    const reading = (expression) => judge(boundPolicy('p', { validations: [{ expression }] }));
    expect((await reading("request.name == 'web'")).readRequester).toBeUndefined();
    expect((await reading("request.userInfo.username == 'x'")).readRequester).toBe(true);
  });
});
