import { describe, expect, test } from 'vitest';
import { judge, load, pod, policyWith, verdictOn, workload, yaml } from './policies.ts';

const pinned = `
validate:
  message: Pin the image of {{ request.object.spec.containers[0].name }}
  pattern: { spec: { containers: [{ image: "!*:latest" }] } }`;
const loose = pod({ containers: [{ name: 'app', image: 'nginx:latest' }] });

describe('autogen', () => {
  test.each([
    [loose, 'r', ''],
    [workload('Deployment', loose), 'autogen-r', '/spec/template'],
    [workload('CronJob', loose), 'autogen-cronjob-r', '/spec/jobTemplate/spec/template'],
  ])('denies with the rule and the path of the kind, %#', async (object, rule, path) => {
    expect((await judge(policyWith(pinned), object)).messages).toEqual([
      `${rule}: validation error: Pin the image of app. rule ${rule} failed at path ${path}/spec/containers/0/image/`,
    ]);
  });

  test('leaves alone a custom kind that has the name of a controller', async () => {
    const job = { ...pod(), apiVersion: 'grid.example.com/v1', kind: 'Job', spec: { tasks: [] } };
    const type = { kind: 'Job', plural: 'jobs', scope: 'Namespaced' };
    const options = {
      params: { resources: [{ ...type, apiVersion: job.apiVersion }] },
      resources: [{ ...type, group: 'grid.example.com', version: 'v1' }],
    };
    expect(await verdictOn(policyWith(pinned), job, options)).toBe('unsent');
  });

  test.each([
    ['grid.example.com/v1', 'StatefulSet', 'statefulsets'],
    ['batch/v1', 'CronJob', 'cronjobs'],
  ])('extends to %s/%s, named so in its annotation', async (apiVersion, kind, plural) => {
    const annotations = { 'pod-policies.kyverno.io/autogen-controllers': `${apiVersion}/${kind}` };
    const policy = policyWith(pinned, {}, { annotations });
    const type = { kind, plural, scope: 'Namespaced' };
    const options =
      kind === 'CronJob'
        ? {}
        : {
            params: { resources: [{ ...type, apiVersion }] },
            resources: [{ ...type, group: 'grid.example.com', version: 'v1' }],
          };
    const running = (template) => ({ ...workload(kind, template), apiVersion });
    expect(await verdictOn(policy, running(loose), options)).toBe('deny');
    expect(await verdictOn(policy, running(pod()), options)).toBe('allow');
  });

  test('follows its annotation, and is off for a rule that goes by name', async () => {
    const only = policyWith(
      pinned,
      {},
      { annotations: { 'pod-policies.kyverno.io/autogen-controllers': 'Job' } },
    );
    const named = policyWith({
      ...yaml(pinned),
      match: { resources: { kinds: ['Pod'], names: ['*'] } },
    });
    expect(await verdictOn(only, workload('Job', loose))).toBe('deny');
    expect(await verdictOn(only, workload('Deployment', loose))).toBe('unsent');
    expect(await verdictOn(named, workload('Deployment', loose))).toBe('unsent');
  });
});

test('anyPattern names each pattern that failed', async () => {
  const policy = policyWith('validate: { anyPattern: [{ spec: { a: 1 } }, { spec: { b: 1 } }] }');
  expect((await judge(policy, pod())).messages).toEqual([
    'r: validation error: rule r[0] failed at path /spec/a/ rule r[1] failed at path /spec/b/',
  ]);
  expect(await verdictOn(policy, pod({ b: 1 }))).toBe('allow');
});

test('a pattern may refer to another part of itself', async () => {
  const policy = policyWith('validate: { pattern: { spec: { most: 5, given: "$(<./../most)" } } }');
  expect(await verdictOn(policy, pod({ most: 5, given: 4 }))).toBe('allow');
  expect(await verdictOn(policy, pod({ most: 5, given: 5 }))).toBe('deny');
});

test('nested loops have their own elements, context and preconditions', async () => {
  const policy = policyWith(`
validate:
  message: "{{ element0.name }} has port {{ port }} at {{ elementIndex1 }}"
  foreach:
    - list: request.object.spec.containers
      preconditions: [{ key: "{{ element.name }}", operator: NotEquals, value: proxy }]
      foreach:
        - list: element.ports
          context: [{ name: port, variable: { jmesPath: element.containerPort } }]
          deny: { conditions: { any: [{ key: "{{ port }}", operator: LessThan, value: 1024 }] } }`);
  const listening = (name) => ({
    name,
    image: 'a',
    ports: [{ containerPort: 8080 }, { containerPort: 80 }],
  });
  expect(await verdictOn(policy, pod({ containers: [listening('proxy')] }))).toBe('skip');
  expect((await judge(policy, pod({ containers: [listening('app')] }))).messages).toEqual([
    'r: validation failure: validation failure: app has port 80 at 1',
  ]);
});

describe('variables', () => {
  const shown = async (message, object = pod(), options) =>
    (await judge(policyWith({ validate: { message, deny: {} } }), object, options)).messages[0];

  test('nest, and can be escaped', async () => {
    const message = String.raw`{{ images.containers.{{ request.object.spec.containers[0].name }}.tag }} \{{ kept }}`;
    expect(await shown(message)).toBe('r: 1.29 {{ kept }}');
  });

  test('know the service account, and the object that is being deleted', async () => {
    const options = { operation: 'DELETE', user: { username: 'system:serviceaccount:ci:bot' } };
    const message =
      '{{ serviceAccountNamespace }}/{{ serviceAccountName }} {{ request.object.metadata.name }}';
    expect(await shown(message, pod(), options)).toBe('r: ci/bot web');
  });

  test('are not looked for in what an object says', async () => {
    const object = pod({}, { annotations: { note: '{{ request.namespace }}' } });
    expect(await shown('a {{ request.object.metadata.annotations.note }}', object)).toBe(
      'r: a {{ request.namespace }}',
    );
  });

  test('that are missing leave the verdict to the failure policy', async () => {
    const rule =
      'validate: { deny: { conditions: [{ key: "{{ request.object.spec.nope }}", operator: Equals, value: 1 }] } }';
    const closed = await judge(policyWith(rule), pod());
    expect(closed).toMatchObject({ allowed: false, verdict: 'error' });
    const reason = 'rule r: failed to resolve request.object.spec.nope: Unknown key "nope" in path';
    expect(closed.failure).toEqual({
      code: 403,
      message: expect.stringContaining(reason),
      detail: reason,
    });
    expect(await judge(policyWith(rule, { failurePolicy: 'Ignore' }), pod())).toMatchObject({
      allowed: true,
      verdict: 'error',
    });
  });
});

describe('actions', () => {
  const withAction = (more, spec) =>
    policyWith({ validate: { ...yaml(pinned).validate, ...more } }, spec);

  test('a rule overrides its policy, and a namespace the rule', async () => {
    const failureActionOverrides = [{ action: 'Enforce', namespaces: ['prod-*'] }];
    const policy = withAction({ failureAction: 'Audit', failureActionOverrides });
    expect(await verdictOn(policy, loose)).toBe('audit');
    expect(await verdictOn(policy, pod(loose.spec, { namespace: 'prod-eu' }))).toBe('deny');
    expect(
      await verdictOn(withAction({ failureAction: 'Audit' }, { emitWarning: true }), loose),
    ).toBe('warn');
  });

  test('a policy that is not scored is still enforced', async () => {
    const annotations = { 'policies.kyverno.io/scored': 'false' };
    expect(await verdictOn(policyWith(pinned, {}, { annotations }), loose)).toBe('deny');
    const [{ bound }] = load(policyWith(pinned, {}, { annotations }));
    expect(bound.declaration.strictestMode).toBe('enforce');
  });

  test('a policy that is not for admission only reports', () => {
    const [{ bound }] = load(withAction({}, { admission: false }));
    expect(bound.declaration.strictestMode).toBe('audit');
  });

  test('an update may keep a violation, but not add one', async () => {
    const update = (oldObject) => ({ operation: 'UPDATE', oldObject });
    expect(await verdictOn(withAction({}), loose, update(loose))).toBe('skip');
    expect(await verdictOn(withAction({}), loose, update(pod()))).toBe('deny');
    expect(
      await verdictOn(withAction({ allowExistingViolations: false }), loose, update(loose)),
    ).toBe('deny');
  });

  test('applyRules: One stops at the first rule that applies', async () => {
    const rules = [yaml(pinned), { name: 'never', validate: { deny: {} } }];
    expect(await verdictOn(policyWith(rules, { applyRules: 'One' }), pod())).toBe('allow');
    expect(await verdictOn(policyWith(rules), pod())).toBe('deny');
  });
});

const exception = (spec) => ({
  apiVersion: 'kyverno.io/v2',
  kind: 'PolicyException',
  metadata: { name: 'legacy', namespace: 'ops' },
  spec: {
    exceptions: [{ policyName: 'house', ruleNames: ['r'] }],
    match: { any: [{ resources: { kinds: ['Pod', 'Deployment'], namespaces: ['shop'] } }] },
    ...spec,
  },
});

test('an exception covers the rules that it names, where its conditions hold', async () => {
  const policy = policyWith(pinned);
  const conditions = { all: [{ key: '{{ request.name }}', operator: 'Equals', value: 'old-*' }] };
  const everyRule = exception({ exceptions: [{ policyName: 'house', ruleNames: ['*'] }] });
  expect((await judge([policy, exception()], loose)).reason).toBe(
    'rule is skipped due to policy exception ops/legacy',
  );
  expect(await verdictOn([policy, exception()], workload('Deployment', loose))).toBe('deny');
  expect(await verdictOn([policy, everyRule], workload('Deployment', loose))).toBe('skip');
  expect(await verdictOn([policy, exception({ conditions })], loose)).toBe('deny');
  expect(
    await verdictOn([policy, exception({ conditions })], pod(loose.spec, { name: 'old-1' })),
  ).toBe('skip');
});

test('an exception that asks for a missing label leaves the object to the rule', async () => {
  const key = '{{ request.object.metadata.labels.legacy }}';
  const both = [
    policyWith(pinned),
    exception({ conditions: { all: [{ key, operator: 'Equals', value: 'yes' }] } }),
  ];
  const labels = { app: 'web' };
  expect(await verdictOn(both, pod({}, { labels }))).toBe('allow');
  expect(await verdictOn(both, pod(loose.spec, { labels }))).toBe('deny');
});

describe('podSecurity', () => {
  const adding = (add, image = 'nginx') =>
    pod({ containers: [{ name: 'app', image, securityContext: { capabilities: { add } } }] });
  const exclusion = {
    controlName: 'Capabilities',
    images: ['nginx*'],
    restrictedField: 'spec.containers[*].securityContext.capabilities.add',
    values: ['NET_ADMIN'],
  };
  const baseline = (exclude) =>
    policyWith({ validate: { podSecurity: { level: 'baseline', exclude } } });

  test('an allowPrivilegeEscalation that a securityContext leaves out has the value nil', async () => {
    const allowing = (values) => {
      const restrictedField = 'spec.containers[*].securityContext.allowPrivilegeEscalation';
      const exclude = [
        { controlName: 'Privilege Escalation', images: ['*'], restrictedField, values },
      ];
      return policyWith({ validate: { podSecurity: { level: 'restricted', exclude } } });
    };
    const escalating = (allowPrivilegeEscalation) => {
      const securityContext = { allowPrivilegeEscalation, capabilities: { drop: ['ALL'] } };
      return pod({
        securityContext: { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } },
        containers: [{ name: 'app', image: 'nginx', securityContext }],
      });
    };
    expect(await verdictOn(allowing(['true']), escalating(true))).toBe('allow');
    expect(await verdictOn(allowing(['true']), escalating(undefined))).toBe('deny');
    expect(await verdictOn(allowing(['nil']), escalating(undefined))).toBe('allow');
  });

  test('an exclusion with values excuses a container that has no securityContext', async () => {
    const exclude = [
      ['Privilege Escalation', 'allowPrivilegeEscalation', 'true'],
      ['Running as Non-root', 'runAsNonRoot', 'false'],
      ['Seccomp', 'seccompProfile.type', 'Unconfined'],
      ['Capabilities', 'capabilities.drop', 'NET_RAW'],
    ].map(([controlName, field, value]) => ({
      controlName,
      images: ['nginx*'],
      restrictedField: `spec.containers[*].securityContext.${field}`,
      values: [value],
    }));
    const policy = policyWith({ validate: { podSecurity: { level: 'restricted', exclude } } });
    const running = (image) => pod({ containers: [{ name: 'app', image }] });
    expect((await judge(policy, running('nginx'))).messages).toEqual([]);
    expect(await verdictOn(policy, running('redis'))).toBe('deny');
  });

  test('excludes a value of a field for an image, also in a workload', async () => {
    const policy = baseline([exclusion]);
    expect(await verdictOn(policy, workload('CronJob', adding(['NET_ADMIN'])))).toBe('allow');
    expect(await verdictOn(policy, adding(['NET_ADMIN'], 'redis'))).toBe('deny');
    expect((await judge(policy, adding(['NET_ADMIN', 'SYS_TIME']))).messages[0]).toContain(
      'It violates PodSecurity "baseline:latest": (Capabilities: spec.containers[0].securityContext.capabilities.add[1] is "SYS_TIME"',
    );
  });

  test('two levels say together what each says alone, in either order', async () => {
    const risky = { ...adding(['NET_ADMIN', 'CHOWN']).spec, hostPID: true };
    const object = pod({ ...risky, volumes: [{ name: 'root', hostPath: { path: '/' } }] });
    const messagesAt = async (...levels) => {
      const rules = levels.map((level) => ({ name: level, validate: { podSecurity: { level } } }));
      return (await judge(policyWith(rules), structuredClone(object))).messages;
    };
    const [[lax], [strict]] = [await messagesAt('baseline'), await messagesAt('restricted')];
    expect(lax).toContain('hostPID');
    expect(await messagesAt('baseline', 'restricted')).toEqual([lax, strict]);
    expect(await messagesAt('restricted', 'baseline')).toEqual([strict, lax]);
  });

  test('an exception excuses its controls and no others', async () => {
    const both = [baseline(), exception({ podSecurity: [exclusion] })];
    expect(await verdictOn(both, adding(['NET_ADMIN']))).toBe('skip');
    expect(await verdictOn(both, pod({ hostPID: true }))).toBe('deny');
  });
});

test('a cel rule has its preconditions, variables, params and autogen', async () => {
  const policy = policyWith(`
celPreconditions: [{ name: labelled, expression: has(object.spec.priority) }]
validate:
  message: too important
  cel:
    paramKind: { apiVersion: v1, kind: ConfigMap }
    paramRef: { name: limits, namespace: ops, parameterNotFoundAction: Deny }
    variables: [{ name: most, expression: int(params.data.most) }]
    expressions: [{ expression: object.spec.priority <= variables.most }]`);
  const limits = {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'limits', namespace: 'ops' },
    data: { most: '5' },
  };
  expect(await verdictOn([policy, limits], pod())).toBe('skip');
  expect(await verdictOn(policy, pod({ priority: 5 }), { stored: [limits] })).toBe('allow');
  expect(await verdictOn(policy, pod({ priority: 5 }))).toBe('error');
  expect((await judge([policy, limits], workload('Job', pod({ priority: 6 })))).messages).toEqual([
    'autogen-r: too important',
  ]);
});

test('the webhook’s match conditions hold a policy back', async () => {
  const matchConditions = [{ name: 'people', expression: "request.userInfo.username != 'bot'" }];
  const policy = policyWith(pinned, { webhookConfiguration: { matchConditions } });
  expect(await verdictOn(policy, loose)).toBe('deny');
  expect(await verdictOn(policy, loose, { user: { username: 'bot' } })).toBe('skip');
});
