import { expect, test, vi } from 'vitest';
import { clusterHolding } from '../../../../infra/suites/trial.ts';
import { ClusterError } from '../../../../shared/cluster/api.ts';
import {
  config,
  constraint,
  gatekeeperObject,
  kinds,
  loaded,
  rulesOf,
  saying,
  template,
} from '../../../harness/gatekeeper.ts';
import { namespace, pod } from '../../../harness/objects.ts';
import { describeWith } from '../../../harness/parts.ts';

const rule = (body) => template({ rego: `package rule\nviolation[{"msg": msg}] {\n${body}\n}` });
const onPods = constraint({ match: { kinds: kinds('', 'Pod') } });
const stored = (apiVersion, kind, name, home) => ({
  apiVersion,
  kind,
  metadata: { name, namespace: home },
});
const accessOf = ({ declaration }) =>
  declaration.access.map(({ resource, verbs, names = [] }) =>
    [...verbs, `${resource.group}/${resource.plural}`, ...names].join(' '),
  );
const syncing = (...gvks) => gatekeeperObject('syncset', 'SyncSet', 'all', { gvks });

describeWith(['opa'], 'a template in Rego', () => {
  test('sees the review as Gatekeeper shows it', async () => {
    const { messagesOn } = loaded([
      rule(`r := input.review
        msg := sprintf("%v", [[r.operation, object.get(r, "namespace", "none"), r.object.kind, r.oldObject, input.parameters]])`),
      constraint(),
    ]);
    expect([
      await messagesOn(pod('web')),
      await messagesOn(namespace('shop')),
      await messagesOn(pod('web'), { sent: { atRest: true } }),
    ]).toEqual([
      ['["CREATE", "default", "Pod", null, {}]'],
      ['["CREATE", "none", "Namespace", null, {}]'],
      ['["", "default", "Pod", null, {}]'],
    ]);
  });

  test('has its libs in version 1, and gives way to CEL', async () => {
    const source = {
      version: 'v1',
      rego: 'package rule\nviolation contains {"msg": data.lib.words.no} if true',
      libs: ['package lib.words\nno := "never"'],
    };
    const both = saying();
    both.spec.targets[0].rego = 'not even Rego';
    const said = [template({ code: [{ engine: 'Rego', source }] }), both].map((one) =>
      loaded([one, onPods]).messagesOn(pod('web')),
    );
    expect(await Promise.all(said)).toEqual([['never'], ['no']]);
  });

  test('is sent only the kinds that its rules ask for', () => {
    const { declaration } = loaded([
      rule('input.review.kind.kind == "ConfigMap"; msg := "no"'),
      constraint(),
    ]);
    expect(rulesOf(declaration)).toEqual(['configmaps CREATE,UPDATE']);
  });

  test("is sent a custom kind that has the name of one of Kubernetes' own", () => {
    const asks = 'input.review.kind.kind == "Job"; input.review.kind.group == "batch.example.com"';
    const { declaration } = loaded([rule(`${asks}; msg := "no"`), constraint()]);
    expect(rulesOf(declaration)).toContain('batch.example.com/* CREATE,UPDATE');
  });

  test('is told how to ask for Rego v1', () => {
    const rego = 'package rule\nviolation contains {"msg": "no"} if { true }';
    expect(() => loaded([template({ rego }), onPods])).toThrow('add `import rego.v1`');
    const mended = rego.replace('\n', '\nimport rego.v1\n');
    expect(loaded([template({ rego: mended }), onPods]).warnings).toEqual([]);
  });

  test.each([
    ['msg := external_data({}).x', 'the built-in external_data is not supported'],
    [
      'data.inventory.cluster[_][_][msg]',
      'it cannot be told which kinds this reads from data.inventory',
    ],
    ['data.inventory.namespace[_].v1.Secret[msg]', 'this reads Secrets'],
  ])('is refused, at its line, for %s', (body, message) => {
    expect(() => loaded([rule(body), onPods])).toThrow(
      new RegExp(`policies.yaml:\\d+:\\d+: ConstraintTemplate/rule: ${message}`),
    );
  });

  test('lists one namespace, and only once the constraint matches', async () => {
    const policy = loaded([
      rule('data.inventory.namespace[input.review.namespace].v1.ConfigMap[msg]'),
      constraint({ match: { name: 'web*' } }),
    ]);
    const holding = clusterHolding([
      stored('v1', 'ConfigMap', 'ours', 'default'),
      stored('v1', 'ConfigMap', 'theirs', 'other'),
    ]);
    const list = vi.spyOn(holding, 'list');
    expect(await policy.messagesOn(pod('api'), { holding })).toEqual([]);
    expect(await policy.messagesOn(pod('web'), { holding })).toEqual(['ours']);
    expect(list.mock.calls.map(([, options]) => options.namespace)).toEqual(['default']);
    expect(accessOf(policy)).toEqual(['list /configmaps']);
  });

  test('gets one object by its name', async () => {
    const policy = loaded([
      rule('msg := data.inventory.namespace.ops.v1.ConfigMap.freeze.kind'),
      onPods,
    ]);
    const holding = [stored('v1', 'ConfigMap', 'freeze', 'ops')];
    expect([accessOf(policy), await policy.messagesOn(pod('web'), { holding })]).toEqual([
      ['get /configmaps freeze'],
      ['ConfigMap'],
    ]);
  });

  const anyKind = rule('data.inventory.namespace[_][_][_][msg]');
  const annotations = {
    'metadata.gatekeeper.sh/requires-sync-data':
      '"[[{"groups": ["apps"], "versions": ["v1"], "kinds": ["DaemonSet"]}]]"\n',
  };
  const daemonSets = { group: 'apps', version: 'v1', kind: 'DaemonSet' };

  test.each([
    [[{ ...anyKind, metadata: { name: 'rule', annotations } }], {}],
    [[anyKind, syncing(daemonSets, { version: 'v1', kind: 'Node' })], {}],
    [[anyKind, config({ sync: { syncOnly: [daemonSets] } })], {}],
    [[anyKind], { reads: [{ group: 'apps', resources: ['daemonsets'] }] }],
  ])('takes the kinds that Rego leaves open from elsewhere (%#)', async (documents, params) => {
    const policy = loaded([...documents, onPods], params);
    const holding = [
      stored('apps/v1', 'DaemonSet', 'agent', 'ops'),
      stored('apps/v1', 'Deployment', 'web', 'ops'),
    ];
    expect([accessOf(policy), await policy.messagesOn(pod('web'), { holding })]).toEqual([
      ['list apps/daemonsets'],
      ['agent'],
    ]);
  });

  test('finds a custom kind by discovery, without the namespaces that are not synced', async () => {
    const { messagesOn } = loaded([
      rule('data.inventory.namespace[_]["example.com/v1"].Widget[msg]'),
      config({ match: [{ excludedNamespaces: ['hid*'], processes: ['sync'] }] }),
      onPods,
    ]);
    const holding = ['seen', 'hidden'].map((name) =>
      stored('example.com/v1', 'Widget', name, name),
    );
    expect([await messagesOn(pod('web'), { holding }), await messagesOn(pod('web'))]).toEqual([
      ['seen'],
      [],
    ]);
  });

  test.each([
    [404, []],
    [403, [expect.stringContaining('could not judge this request: refused')]],
  ])('takes only a version that is not served for empty (%i)', async (status, messages) => {
    const { messagesOn } = loaded([
      rule('data.inventory.namespace[_]["batch/v1beta1"].CronJob[msg]'),
      onPods,
    ]);
    const holding = {
      ...clusterHolding([]),
      list: () => Promise.reject(new ClusterError('refused', status, '')),
    };
    expect(await messagesOn(pod('web'), { holding })).toEqual(messages);
  });

  test('asks an audit for the same read each time', async () => {
    const { messagesOn } = loaded([rule('data.inventory.cluster.v1.Node[msg]'), onPods]);
    const cluster = clusterHolding([stored('v1', 'Node', 'n1')]);
    const once = vi.fn((read) => read(cluster));
    for (const name of ['a', 'b'])
      expect(await messagesOn(pod(name), { holding: { ...cluster, once } })).toEqual(['n1']);
    expect(once.mock.calls).toEqual([once.mock.calls[0], once.mock.calls[0]]);
  });
});
