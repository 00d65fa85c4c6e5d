import { describe, expect, test } from 'vitest';
import rule from '../../../functions/rule/index.ts';
import { loadDeployment } from '../../../infra/config/load.ts';
import { membersOf } from '../../../shared/policy/loaded.ts';
import { testPolicy } from '../../../shared/testing/index.ts';
import { applied, jsonPatch } from '../../harness/admission-policies.ts';
import { checked, simulatorFor } from '../../harness/check.ts';
import { configFile } from '../../harness/files.ts';
import { deployment, namespace, pod } from '../../harness/objects.ts';
import { mistakesOfParams } from '../../harness/params.ts';

const tester = (params, options) => testPolicy(membersOf(rule, params).get(undefined), options);
const ownPids = {
  expression: '!object.spec.?hostPID.orValue(false)',
  field: 'spec.hostPID',
  message: 'is true; remove it',
};
const pulled = applied(`Object{spec: Object.spec{containers: object.spec.containers.map(c,
  Object.spec.containers{name: c.name, imagePullPolicy: 'Always'})}}`);

test.each([
  [{ validations: [ownPids] }, ['mine validator']],
  [{ mutations: [pulled] }, ['mine mutator']],
  [
    { validations: [ownPids], mutations: [pulled] },
    ['mine-mutator mutator', 'mine-validator validator'],
  ],
])('the params decide the functions: %#', (parts, functions) => {
  const config = { functions: { mine: { use: 'rule', params: { kinds: ['Pod'], ...parts } } } };
  const planned = loadDeployment(configFile(config)).functions;
  expect(planned.map(({ name, bound }) => `${name} ${bound.policy.type}`)).toEqual(functions);
});

test('an expression that does not compile fails at its file, line and column', () => {
  const file = configFile(`name: platform
functions:
  mine:
    use: rule
    params:
      kinds: [Service]
      validations:
        - { expression: "true && objet.spec.type != 'NodePort'", message: is NodePort; use ClusterIP }
`);
  expect(() => loadDeployment(file)).toThrow(
    `${file}:8:34: functions.mine.params.validations[0].expression: undeclared reference to 'objet'`,
  );
});

test.each([
  [{ kinds: ['Servise'] }, "params.kinds[0]: is not one of Kubernetes' kinds"],
  [{ kinds: ['v1/Deployment'] }, "params.kinds[0]: is not one of Kubernetes' kinds"],
  [{ kinds: ['apps/v2/Deployment'] }, "params.kinds[0]: is not one of Kubernetes' kinds"],
  [{ validations: [] }, 'params.validations: is needed, or else mutations'],
  [{ kinds: ['Service'], workloads: true }, 'params.kinds: must be [Pod]'],
  [{ mutations: [pulled], operations: ['DELETE'] }, 'params.operations: needs CREATE or UPDATE'],
  [{ validations: [{ expression: "'text'" }] }, 'must evaluate to bool'],
  [{ validations: [{ expression: 'variables.none' }] }, "undefined field 'none'"],
])('%j is refused', (params, message) => {
  expect(mistakesOfParams(rule, { kinds: ['Pod'], validations: [ownPids], ...params })).toContain(
    message,
  );
});

describe('validations', () => {
  const few = {
    kinds: ['apps/v1/Deployment'],
    variables: [{ name: 'count', expression: 'object.spec.replicas' }],
    matchConditions: [{ name: 'ours', expression: "object.metadata.name != 'theirs'" }],
    validations: [
      {
        expression: 'variables.count <= 3',
        field: 'spec.replicas',
        messageExpression: "'is ' + string(variables.count) + '; use at most 3'",
      },
    ],
  };
  const sized = (replicas, name = 'web') => ({ metadata: { name }, spec: { replicas } });

  test('a denial has the field and the message, unless a match condition is false', async () => {
    expect((await tester(few).create(sized(5))).messages).toEqual([
      'spec.replicas: is 5; use at most 3',
    ]);
    expect((await tester(few).create(sized(3))).verdict).toBe('allow');
    expect((await tester(few).create(sized(5, 'theirs'))).reason).toBe(
      'a match condition is false',
    );
  });

  test('an update may keep a violation, and may not make it worse', async () => {
    expect((await tester(few).update(sized(5), sized(5))).verdict).toBe('warn');
    expect((await tester(few).update(sized(5), sized(6))).verdict).toBe('deny');
  });

  test('an error is for the failure policy, which cannot excuse a violation', async () => {
    const options = { allowFailure: true, failurePolicy: 'Ignore' };
    const { failure } = await tester(few, options).create(sized(undefined));
    expect(failure.message).toContain('no such key: replicas');
    const both = { ...few, validations: [...few.validations, { expression: 'false' }] };
    expect((await tester(both, options).create(sized(undefined))).allowed).toBe(false);
  });
});

describe('in `check`', () => {
  const verdictOn = async (expression, objects) => {
    const params = { kinds: ['Pod'], validations: [{ expression }] };
    const { results } = await checked(
      objects,
      simulatorFor({ functions: { r: { use: 'rule', params } } }),
    );
    return results.at(-1);
  };
  const web = pod({ name: 'web', namespace: 'shop' });

  test('an object that lacks a field is denied, as by the webhook, and is no outage', async () => {
    expect(await verdictOn('object.spec.hostPID', [web])).toMatchObject({
      verdict: 'deny',
      violations: [{ message: expect.stringContaining('no such key: hostPID') }],
    });
  });

  test('the request has the options of its operation', async () => {
    expect((await verdictOn("request.options.kind == 'CreateOptions'", [web])).verdict).toBe(
      'pass',
    );
  });

  test('the Namespace comes from the input, and without one the rule is not run', async () => {
    const isTrial = "namespaceObject.metadata.labels.stage == 'trial'";
    const shop = namespace('shop', { stage: 'live' });
    expect((await verdictOn(isTrial, [shop, web])).verdict).toBe('deny');
    expect(await verdictOn(isTrial, [web])).toMatchObject({
      verdict: 'skip',
      reason: 'the policy reads the cluster, and there is none',
    });
  });
});

describe('for every workload', () => {
  const rollouts = {
    apiVersion: 'example.com/v1',
    kind: 'Rollout',
    plural: 'rollouts',
    template: 'spec.pod',
  };
  const ofWorkloads = (parts) =>
    tester({ kinds: ['Pod'], workloads: true, ...parts }, { workloadKinds: [rollouts] });
  const template = { spec: pod('web', { hostPID: true }).spec };
  const metadata = { name: 'web' };

  test.each([
    ['', pod('web', { hostPID: true })],
    ['spec.template.', deployment('web', { hostPID: true })],
    [
      'spec.jobTemplate.spec.template.',
      {
        apiVersion: 'batch/v1',
        kind: 'CronJob',
        metadata,
        spec: { jobTemplate: { spec: { template } } },
      },
    ],
    [
      'spec.pod.',
      { apiVersion: 'example.com/v1', kind: 'Rollout', metadata, spec: { pod: template } },
    ],
  ])('the field is reported under "%s"', async (prefix, object) => {
    expect((await ofWorkloads({ validations: [ownPids] }).create(object)).messages).toEqual([
      `${prefix}spec.hostPID: is true; remove it`,
    ]);
  });

  test('a mutation edits the template as it would the Pod', async () => {
    const mark = jsonPatch(`[JSONPatch{op: 'add', path: '/metadata/labels/from',
      value: workload.kind + '.' + object.metadata.namespace}]`);
    const { patch } = await ofWorkloads({ mutations: [pulled, mark] }).create(deployment('web'));
    expect(patch).toEqual([
      { op: 'add', path: '/spec/template/metadata/labels/from', value: 'Deployment.default' },
      { op: 'add', path: '/spec/template/spec/containers/0/imagePullPolicy', value: 'Always' },
    ]);
  });

  test('of a running Pod, only a new debug container is edited', async () => {
    const mutation = applied(`Object{spec: Object.spec{hostPID: false, ephemeralContainers:
      object.spec.?ephemeralContainers.orValue([]).map(c, Object.spec.ephemeralContainers{name: c.name, tty: false})}}`);
    const debugged = (...names) =>
      pod('web', { ephemeralContainers: names.map((name) => ({ name, image: 'x' })) });
    const { patch } = await ofWorkloads({ mutations: [mutation] }).update(
      debugged('old'),
      debugged('old', 'new'),
      {
        subResource: 'ephemeralcontainers',
      },
    );
    expect(patch).toEqual([{ op: 'add', path: '/spec/ephemeralContainers/1/tty', value: false }]);
  });
});
