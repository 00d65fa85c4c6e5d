import { describe, expect, test } from 'vitest';
import { applied, configMap, jsonPatch, rule } from '../../../harness/admission-policies.ts';
import { celPolicy, exceptionTo, validating, validationsOf } from '../../../harness/kyverno-cel.ts';
import { judge, load, pod, policyWith, verdictOn, workload } from '../policies.ts';

const TEAM = "'team' in object.metadata.?labels.orValue({})";
const labelled = pod({}, { labels: { team: 'a' } });

describe('a ValidatingPolicy', () => {
  test('stops at the first validation that fails, which later ones may rely on', async () => {
    const validations = [
      { expression: TEAM, messageExpression: "object.metadata.name + ' has no team'" },
      { expression: "object.metadata.labels.team == 'a'" },
    ];
    const policy = celPolicy('ValidatingPolicy', { validations });
    expect((await judge(policy, pod())).messages).toEqual(['web has no team']);
    expect(await verdictOn(policy, labelled)).toBe('allow');
  });

  test.each([
    [{}, 'enforce'],
    [{ validationActions: ['Deny', 'Audit'] }, 'enforce'],
    [{ validationActions: ['Warn'] }, 'warn'],
    [{ validationActions: ['Audit'] }, 'audit'],
    [{ validationActions: ['Deny'], evaluation: { admission: { enabled: false } } }, 'audit'],
  ])('with %j has the mode %s', (spec, mode) => {
    expect(load(validating('false', spec))[0].bound.declaration.strictestMode).toBe(mode);
  });

  test.each([
    ['Fail', false],
    ['Ignore', true],
  ])('leaves an error to the failure policy %s', async (failurePolicy, allowed) => {
    const broken = 'object.spec.absent == 1';
    const matchConditions = [{ name: 'when', expression: broken }];
    for (const policy of [
      validating(broken, { failurePolicy }),
      validating('true', { failurePolicy, matchConditions }),
    ]) {
      expect(await judge(policy, pod())).toMatchObject({ allowed });
    }
  });

  test('sees only the old object of a deletion', async () => {
    const matchConstraints = { resourceRules: [rule('pods', { operations: ['DELETE'] })] };
    const policy = validating("object == null && oldObject.metadata.name != 'web'", {
      matchConstraints,
    });
    const deleting = (name) => verdictOn(policy, pod({}, { name }), { operation: 'DELETE' });
    expect([await deleting('web'), await deleting('api')]).toEqual(['deny', 'allow']);
  });

  test('of a namespace judges no other', async () => {
    const spec = { validations: validationsOf('false') };
    const policy = celPolicy('NamespacedValidatingPolicy', spec, { namespace: 'shop' });
    expect(await verdictOn(policy, pod())).toBe('deny');
    expect(await verdictOn(policy, pod({}, { namespace: 'blog' }))).toBe('unsent');
  });
});

describe('autogen', () => {
  test.each(['Deployment', 'StatefulSet', 'DaemonSet', 'ReplicaSet', 'Job', 'CronJob'])(
    'judges the template of a %s',
    async (kind) => {
      const policy = validating(`${TEAM} && object.metadata.namespace == 'shop'`);
      expect(await verdictOn(policy, workload(kind, pod()))).toBe('deny');
      expect(await verdictOn(policy, workload(kind, labelled))).toBe('allow');
    },
  );

  test.each([
    { autogen: { podControllers: { controllers: ['cronjobs'] } } },
    { autogen: { podControllers: { controllers: [] } } },
    { matchConstraints: { resourceRules: [rule('pods'), rule('services')] } },
    { matchConstraints: { resourceRules: [rule('pods', { resourceNames: ['web'] })] } },
  ])('leaves a Deployment alone with %j', async (spec) => {
    expect(await verdictOn(validating('false', spec), workload('Deployment', pod()))).toBe(
      'unsent',
    );
  });
});

describe('a MutatingPolicy', () => {
  const mutating = (...mutations) => celPolicy('MutatingPolicy', { mutations });
  const pulling = applied(
    "Object{spec: Object.spec{containers: object.spec.containers.map(c, Object.spec.containers{name: c.name, imagePullPolicy: 'Always'})}}",
  );
  const merged = { containers: [{ name: 'app', image: 'nginx:1.29', imagePullPolicy: 'Always' }] };

  test('shows each mutation the one before', async () => {
    const label = jsonPatch(
      "[JSONPatch{op: 'add', path: '/metadata/labels', value: {'pull': object.spec.containers[0].imagePullPolicy}}]",
    );
    const { object } = await judge(mutating(pulling, label), pod());
    expect(object).toEqual(pod(merged, { labels: { pull: 'Always' } }));
  });

  test.each(['Deployment', 'CronJob'])('merges into the template of a %s', async (kind) => {
    const { object } = await judge(mutating(pulling), workload(kind, labelled));
    expect(object).toEqual(workload(kind, pod(merged, labelled.metadata)));
  });

  test("leaves a Job's template as it is on an update", async () => {
    const job = workload('Job', labelled);
    const { object } = await judge(mutating(pulling), job, { operation: 'UPDATE', oldObject: job });
    expect(object).toEqual(workload('Job', labelled));
  });

  test('of a namespace edits no other', async () => {
    const spec = { mutations: [pulling] };
    const policy = celPolicy('NamespacedMutatingPolicy', spec, { namespace: 'shop' });
    expect((await judge(policy, pod())).object).toEqual(pod(merged));
    expect(await verdictOn(policy, pod({}, { namespace: 'blog' }))).toBe('unsent');
  });

  test('that fails half way changes nothing', async () => {
    const policy = mutating(pulling, jsonPatch("[JSONPatch{op: 'remove', path: '/spec/absent'}]"));
    expect(await judge(policy, pod())).toMatchObject({ allowed: false, failure: { code: 403 } });
    policy.spec.failurePolicy = 'Ignore';
    const { allowed, object } = await judge(policy, pod());
    expect([allowed, object]).toEqual([true, pod()]);
  });
});

describe('a PolicyException', () => {
  test.each([
    ["object.metadata.name == 'web'", {}, 'skip'],
    ["object.metadata.name == 'api'", {}, 'deny'],
    ['true', { expiresAt: '2020-01-01T00:00:00Z' }, 'deny'],
    ['true', { policyRefs: [{ kind: 'MutatingPolicy', name: 'house' }] }, 'deny'],
    ['object.spec.absent', {}, 'error'],
  ])('with %s and %j gives %s', async (expression, spec, verdict) => {
    const exception = exceptionTo('ValidatingPolicy', expression, spec);
    expect(await verdictOn([validating('false'), exception], pod())).toBe(verdict);
  });

  test('that cannot be evaluated spares nothing from a policy that ignores errors', async () => {
    const exception = exceptionTo('ValidatingPolicy', "object.metadata.labels.debug == 'yes'");
    const policy = validating('false', { failurePolicy: 'Ignore' });
    expect(await verdictOn([policy, exception], pod())).toBe('deny');
  });

  test.each([
    ['nginx:1.29', 'allow'],
    ['redis:8', 'deny'],
  ])('that lists the image %s leaves the verdict to the policy', async (image, verdict) => {
    const policy = validating('object.spec.containers.all(c, c.image in exceptions.allowedImages)');
    const exception = exceptionTo('ValidatingPolicy', 'true', { images: [image] });
    expect(await verdictOn([policy, exception], pod())).toBe(verdict);
  });
});

describe("a ClusterPolicy's cel rule", () => {
  const limited = (paramRef) =>
    policyWith({
      validate: {
        cel: {
          paramKind: { apiVersion: 'v1', kind: 'ConfigMap' },
          paramRef,
          expressions: validationsOf('size(object.spec.containers) <= int(params.data.most)'),
        },
      },
    });
  const limit = (most) =>
    configMap({ name: 'limit', namespace: 'shop', labels: { a: 'b' } }, { most });

  test.each([
    [{ name: 'limit' }, [limit('1')], true],
    [{ name: 'limit' }, [limit('0')], false],
    [{ selector: { matchLabels: { a: 'b' } } }, [limit('0')], false],
    [{ name: 'limit', parameterNotFoundAction: 'Deny' }, [], false],
    [{ name: 'limit', parameterNotFoundAction: 'Allow' }, [], true],
  ])('reads the params %j from %j', async (paramRef, stored, allowed) => {
    expect(await judge(limited(paramRef), pod(), { stored })).toMatchObject({ allowed });
  });

  test('takes its params from the folder first', async () => {
    const folder = [limited({ name: 'limit', namespace: 'shop' }), limit('0')];
    expect(await verdictOn(folder, pod(), { stored: [limit('1')] })).toBe('deny');
  });
});
