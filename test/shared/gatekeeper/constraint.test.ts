import { describe, expect, test } from 'vitest';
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
} from '../../harness/gatekeeper.ts';
import { deployment, namespace, pod } from '../../harness/objects.ts';

const onPods = { kinds: kinds('', 'Pod') };
const IGNORE = 'admission.gatekeeper.sh/ignore';
const atRest = { sent: { atRest: true } };

describe('a constraint', () => {
  test('still judges the update that removes its label', async () => {
    const match = { labelSelector: { matchLabels: { guarded: 'yes' } } };
    const { messagesOn } = loaded([saying(), constraint({ match })]);
    const oldObject = pod({ name: 'web', labels: { guarded: 'yes' } });
    expect(await messagesOn(pod('web'), { operation: 'UPDATE', oldObject })).toEqual(['no']);
    expect(await messagesOn(pod('web'))).toEqual([]);
  });

  test('still judges the update that takes a Namespace out of its selector', async () => {
    const match = { kinds: kinds('', 'Namespace'), namespaceSelector: { matchLabels: { a: 'b' } } };
    const { messagesOn } = loaded([saying(), constraint({ match })]);
    const oldObject = namespace('shop', { a: 'b' });
    expect(await messagesOn(namespace('shop'), { operation: 'UPDATE', oldObject })).toEqual(['no']);
    expect(await messagesOn(namespace('shop'))).toEqual([]);
  });

  test("follows the Config's exclusions for each process", async () => {
    const match = ['webhook', 'audit', 'sync'].map((process) => ({
      excludedNamespaces: [`no-${process}*`],
      processes: [process],
    }));
    const { messagesOn } = loaded([config({ match }), saying(), constraint()]);
    const counts = (options) =>
      Promise.all(
        ['no-webhook', 'no-audit', 'no-sync'].map(
          async (name) => (await messagesOn(pod('web'), { namespace: name, ...options })).length,
        ),
      );
    expect([await counts(), await counts(atRest)]).toEqual([
      [0, 1, 1],
      [0, 0, 1],
    ]);
  });

  test.each([
    [{ 'validation.gatekeeper.sh': 'warn', 'gator.gatekeeper.sh': 'deny' }, ['warn', 'allow']],
    [{ 'audit.gatekeeper.sh': 'deny' }, ['allow', 'audit']],
    [{ 'vap.k8s.io': 'deny', '*': 'dryrun' }, ['deny', 'deny']],
  ])('scoped to %j gives %j in a request and in an audit', async (points, verdicts) => {
    const scopedEnforcementActions = Object.entries(points).map(([name, action]) => ({
      action,
      enforcementPoints: [{ name }],
    }));
    const { review } = loaded([
      saying(),
      constraint({ enforcementAction: 'scoped', scopedEnforcementActions }),
    ]);
    const results = [await review(pod('web')), await review(pod('web'), atRest)];
    expect(results.map(({ decisions }) => decisions[0].verdict)).toEqual(verdicts);
  });

  test('leaves a namespace with the ignore label alone, and lets nobody add it', async () => {
    const ignored = namespace('tools', { [IGNORE]: 'yes' });
    const { messagesOn } = loaded([
      saying(),
      constraint({ match: onPods }),
      namespace('ours', { [IGNORE]: '' }),
    ]);
    expect(await messagesOn(pod('web'), { namespace: 'tools', holding: [ignored] })).toEqual([]);
    expect(await messagesOn(ignored)).toEqual([
      'would exempt tools from every constraint; remove it, or ask for an exemption from check-ignore-label',
    ]);
    expect(await messagesOn(ignored, { operation: 'UPDATE', oldObject: ignored })).toEqual([]);
    expect(await messagesOn(namespace('ours', { [IGNORE]: '' }))).toEqual([]);
  });
});

describe('CEL', () => {
  test('has the parameters, the Namespace, and the old object on DELETE', async () => {
    const said = saying(
      '[variables.params.word, variables.anyObject.metadata.name, namespaceObject.metadata.labels.a, string(object == null)].join(" ")',
    );
    said.spec.targets[0].operations = ['DELETE'];
    const { messagesOn } = loaded([said, constraint({ parameters: { word: 'keep' } })]);
    const holding = [namespace('default', { a: 'b' })];
    expect(await messagesOn(pod('web'), { operation: 'DELETE', holding })).toEqual([
      'keep web b true',
    ]);
    expect(await messagesOn(pod('web'), { holding })).toEqual([]);
  });

  test.each([
    ['Fail', [expect.stringContaining('no such key: absent')]],
    ['Ignore', []],
  ])('has an error decided by failurePolicy %s', async (failurePolicy, messages) => {
    const code = celCode({ failurePolicy, validations: [{ expression: 'object.absent' }] });
    expect(await loaded([template(code), constraint()]).messagesOn(pod('web'))).toEqual(messages);
  });

  test('marks a verdict as the requester’s only if it reads who that is', async () => {
    const marks = ['request.userInfo.username', 'request.operation'].map(async (expression) => {
      const { decisions } = await loaded([saying(expression), constraint()]).review(pod('web'));
      return [decisions[0].violations[0].message, decisions[0].readRequester];
    });
    expect(await Promise.all(marks)).toEqual([
      ['gatehouse', true],
      ['CREATE', undefined],
    ]);
  });
});

describe('an ExpansionTemplate', () => {
  const expansion = (name, [group, kind], templateSource, [to, made, more]) =>
    gatekeeperObject('expansion', 'ExpansionTemplate', name, {
      applyTo: [{ groups: [group], versions: ['v1'], kinds: [kind] }],
      templateSource,
      generatedGVK: { group: to, version: 'v1', kind: made },
      ...more,
    });
  const deployments = (more) =>
    expansion('deployments', ['apps', 'Deployment'], 'spec.template', ['', 'Pod', more]);
  const chain = [
    expansion('jobs', ['batch', 'Job'], 'spec.template', ['', 'Pod']),
    expansion('crons', ['batch', 'CronJob'], 'spec.jobTemplate', ['batch', 'Job']),
  ];

  test('is followed through a chain, with the mutators for what is generated', async () => {
    const { messagesOn, declaration, policies } = loaded([
      ...chain,
      mutator(
        'Assign',
        'spec.hostname',
        { assign: { value: 'made' } },
        { match: { source: 'Generated' } },
      ),
      saying('[object.metadata.namespace, object.metadata.name, object.spec.hostname].join(" ")'),
      constraint({ match: { ...onPods, source: 'Generated' } }),
    ]);
    const spec = { jobTemplate: { spec: { template: { spec: {} } } } };
    const cron = { apiVersion: 'batch/v1', kind: 'CronJob', metadata: { name: 'night' }, spec };
    expect(await messagesOn(cron)).toEqual(['[Implied by jobs] default night-job-pod made']);
    expect(rulesOf(declaration)).toEqual([
      'batch/jobs CREATE,UPDATE',
      'batch/cronjobs CREATE,UPDATE',
    ]);
    expect(policies.map(({ bound }) => bound.policy.type)).not.toContain('mutator');
  });

  test("selects by the template's labels, which the workload need not have", async () => {
    const match = { ...onPods, labelSelector: { matchLabels: { app: 'web' } } };
    const { messagesOn } = loaded([deployments(), saying(), constraint({ match })]);
    expect(await messagesOn(deployment('web'))).toEqual(['[Implied by deployments] no']);
    expect(await messagesOn(deployment('api'))).toEqual([]);
  });

  test.each([
    ['deny', 'warn', ['deny', 'warn']],
    ['dryrun', 'deny', ['audit', 'deny']],
  ])('overrides %s with %s for what it generates alone', async (own, override, verdicts) => {
    const { review } = loaded([
      deployments({ enforcementAction: override }),
      saying(),
      constraint({ match: onPods, enforcementAction: own }),
    ]);
    const results = [await review(pod('web')), await review(deployment('web'))];
    expect(results.map(({ decisions }) => decisions[0].verdict)).toEqual(verdicts);
  });

  test('does not pass a workload that has no template', async () => {
    const { messagesOn } = loaded([deployments(), saying(), constraint({ match: onPods })]);
    expect(await messagesOn({ ...deployment('web'), spec: {} })).toEqual([
      expect.stringContaining('the ExpansionTemplate deployments needs an object at spec.template'),
    ]);
  });

  test('is refused in a cycle', () => {
    const back = expansion('back', ['', 'Pod'], 'spec', ['batch', 'CronJob']);
    expect(() => loaded([...chain, back])).toThrow(
      'ExpansionTemplate/back: what it generates is expanded into its own input again',
    );
  });
});
