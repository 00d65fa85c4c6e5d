import { describe, expect, test } from 'vitest';
import { readConfigFile } from '../../../infra/config/config-file.ts';
import { loadDeployment } from '../../../infra/config/load.ts';
import { withExemptions } from '../../../infra/exemptions/config-text.ts';
import { Violators } from '../../../infra/exemptions/violators.ts';
import { configFile } from '../../harness/files.ts';
import { podOf, resultOf } from '../report/fleet-sample.ts';

const TERMS = { reason: 'for now', expires: '2099-01-31' };

describe('the text of a draft', () => {
  const added = { ...TERMS, names: ['123', 'no', 'null', 'a, b]', '*a'] };
  const old = { reason: 'old', names: ['x'] };
  const OLD = '{ reason: old, names: [x] }';

  test.each([
    ['an empty entry', 'functions:\n  a: # kept\n  b: {}', [], undefined],
    ['flow style', 'functions: { a: { mode: warn }, b: {} } # kept', [], undefined],
    [
      'CRLF and a BOM',
      `\ufefffunctions:\r\n  # kept\r\n  a:\r\n    exemptions: [${OLD}]\r\n  b: {}\r\n`,
      [old],
      undefined,
    ],
    ['empty documents', '---\n---\nfunctions: { a: {}, b: {} } # kept\n---\n', [], undefined],
    [
      'an entry that another copies',
      'functions:\n  a: &x { mode: warn } # kept\n  b: *x',
      [],
      undefined,
    ],
    [
      'an entry that is a copy',
      `functions:\n  b: &x { exemptions: [${OLD}] }\n  a: *x # kept`,
      [old],
      [old],
    ],
    [
      'a shared list',
      `functions:\n  a: { exemptions: &x [${OLD}] } # kept\n  b: { exemptions: *x }`,
      [old],
      [old],
    ],
    [
      'a merge key',
      `functions:\n  b: &x { exemptions: [${OLD}] }\n  a: { <<: *x } # kept`,
      [old],
      [old],
    ],
  ])('adds to one entry alone, with %s', (_, config, before, other) => {
    const { text } = readConfigFile(configFile(config));
    const draft = withExemptions(text, new Map([['a', [added]]]));
    const { a, b } = readConfigFile(configFile(draft)).value.functions;
    expect([a.exemptions, b.exemptions]).toEqual([[...before, added], other]);
    expect(draft).toContain('# kept');
  });
});

describe('the exemptions for violators', () => {
  const POLICY = {
    apiVersion: 'kyverno.io/v1',
    kind: 'ClusterPolicy',
    metadata: { name: 'team' },
    spec: {
      rules: [
        {
          name: 'team',
          match: { any: [{ resources: { kinds: ['Pod'] } }] },
          validate: { pattern: { metadata: { labels: { team: '?*' } } } },
        },
      ],
    },
  };
  const functions = {
    'pod-security': {},
    'secure-defaults': { mode: 'warn' },
    'required-labels': { params: { labels: { team: '' }, kinds: ['Deployment'] } },
    existing: { use: './policies' },
  };
  const deployment = loadDeployment(configFile({ functions }, { 'policies/team.yaml': POLICY }));
  const denied = [resultOf('pod-security', 'deny')];

  function draftFor(...objects) {
    const violators = new Violators(deployment);
    for (const object of objects) violators.add(object, object.cluster);
    return Object.fromEntries(violators.exemptions(TERMS));
  }

  test('are shared by the clusters that need the same', () => {
    const pods = ['us', 'eu'].map((cluster) =>
      podOf(cluster, ['shop', 'web', `web-${cluster}`], denied),
    );
    expect(draftFor(...pods, podOf('eu', ['lab', undefined, 'one'], denied))).toEqual({
      'pod-security': [
        { ...TERMS, clusters: ['eu'], namespaces: ['lab'], names: ['one'] },
        { ...TERMS, clusters: ['eu', 'us'], namespaces: ['shop'], names: ['web-*'] },
      ],
    });
  });

  test('cover Pods whose names were cut short, or that were adopted', () => {
    const long = 'a'.repeat(62);
    const pods = [`${'a'.repeat(58)}x2x4z`, 'stray'].map((name) =>
      podOf('eu', ['shop', long, name], denied),
    );
    expect(draftFor(...pods)['pod-security'][0].names).toEqual([`${'a'.repeat(58)}*`, 'stray']);
  });

  test("cover a workload's coming Pods only where the policy judges Pods", () => {
    const results = [...denied, resultOf('required-labels', 'warn')];
    expect(
      draftFor({ cluster: 'eu', kind: 'Deployment', namespace: 'shop', name: 'web', results }),
    ).toMatchObject({
      'pod-security': [{ names: ['web', 'web-*'] }],
      'required-labels': [{ names: ['web'] }],
    });
  });

  test('name the one policy of a folder', () => {
    const origin = { kind: 'ClusterPolicy', name: 'team' };
    const pod = podOf(
      'eu',
      ['shop', undefined, 'one'],
      [resultOf('existing', 'warn', 'no', { origin })],
    );
    expect(draftFor(pod)).toMatchObject({ existing: [{ policies: ['ClusterPolicy/team'] }] });
  });

  test("are not drafted for a crash, a mutator's edits or a mere warning", () => {
    const results = [
      resultOf('pod-security', 'deny', 'it threw', { unanswered: 'crash' }),
      resultOf('secure-defaults', 'warn', 'would add /spec/securityContext'),
      { ...resultOf('required-labels', 'warn'), violations: [], warnings: ['take care'] },
    ];
    expect(draftFor(podOf('eu', ['shop', 'web', 'web-1'], results))).toEqual({});
  });
});
