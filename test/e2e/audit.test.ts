import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { toYaml } from '../../infra/yaml/write.ts';
import { ConfigMap } from '../../shared/index.ts';
import { startCluster } from '../harness/cluster.ts';
import { configFile, folderWith } from '../harness/files.ts';
import { generatedManifests, TYPICAL_FUNCTIONS } from '../harness/manifests.ts';
import { namespace, pod } from '../harness/objects.ts';
import { describeWith } from '../harness/parts.ts';
import { policies } from '../harness/policies.ts';
import { gatehouse } from '../harness/processes.ts';
import { serve } from '../harness/webhooks.ts';

const WORKLOADS = generatedManifests(60).filter(({ spec, kind }) => spec && kind !== 'Service');
const MAPS = 450;
const labelled = (pattern) => ({
  'required-labels': { params: { labels: { team: pattern }, kinds: ['ConfigMap'] } },
});
const files = {
  ...policies,
  'any.ts': `import { AnyResource, defineValidator } from 'gatehouse';
    export default defineValidator({ on: [AnyResource], validate() {} });`,
  'admins.ts': `import { defineValidator, Pod } from 'gatehouse';
    export default defineValidator({ on: [Pod], validate({ request, deny }) {
      if (request.userInfo.username !== 'admin') deny('', 'only admin may');
    } });`,
};

describeWith(['kubernetes'], 'auditing a real cluster', () => {
  let cluster;
  let callLog;

  beforeAll(async () => {
    const rules = [{ level: 'Metadata', users: ['auditor'], omitStages: ['RequestReceived'] }];
    const dir = folderWith({ policy: { apiVersion: 'audit.k8s.io/v1', kind: 'Policy', rules } });
    callLog = join(dir, 'calls');
    cluster = await startCluster({
      users: { auditor: ['system:masters'], stranger: ['strangers'] },
      flags: [`--audit-policy-file=${join(dir, 'policy')}`, `--audit-log-path=${callLog}`],
    });
    await cluster.apply(['prod', 'lab', 'sandbox', 'shop'].map((name) => namespace(name)));
    await cluster.apply([...WORKLOADS, pod({ name: 'web', namespace: 'shop' })]);
    for (let index = 0; index < MAPS; index++) {
      const name = index === 0 ? 'frozen' : `map-${index}`;
      const labels = index % 10 === 0 ? {} : { team: index % 10 === 1 ? 'Shop' : 'shop' };
      await cluster.client.create(ConfigMap, { metadata: { name, namespace: 'shop', labels } });
    }
  });
  afterAll(() => cluster?.stop());

  async function cli(args, functions, { user = 'admin', input } = {}) {
    const config = configFile({ functions }, files);
    const kubeconfig = cluster.kubeconfigWith(`token-${user}`);
    const flags = ['-o', 'json', '--config', config, '--kubeconfig', kubeconfig];
    const { code, stdout, stderr } = await gatehouse([...args, ...flags], { input });
    return { code, stdout, stderr, ...(stdout && JSON.parse(stdout)) };
  }
  const count = (results, wanted) => results.filter(({ verdict }) => verdict === wanted).length;

  test('stored objects get the verdicts that `check` gives their manifests', async () => {
    const audited = await cli(['audit'], TYPICAL_FUNCTIONS);
    const input = toYaml([...WORKLOADS, pod({ name: 'web', namespace: 'shop' })]);
    const checked = await cli(['check', '-'], TYPICAL_FUNCTIONS, { input });
    const brief = ({ results }) =>
      results.map(({ file, line, changes, ...rest }) => JSON.stringify(rest)).sort();
    expect(brief(audited)).toEqual(brief(checked));
    expect(count(audited.results, 'deny')).toBeGreaterThan(10);
    expect(audited).toMatchObject({ code: 1, results: { 0: { file: null, line: null } } });
  });

  test('it pages, shows progress, writes nothing, and never lists Secrets', async () => {
    const functions = { ...labelled(''), any: { use: './any.ts' } };
    const { results, stderr, problems } = await cli(['audit'], functions, { user: 'auditor' });
    expect([problems, count(results, 'deny')]).toEqual([undefined, MAPS / 10]);
    expect(results.map(({ kind }) => kind)).toContain('ClusterRole');
    expect(stderr).toContain('ConfigMap: 200 judged so far');
    const calls = readFileSync(callLog, 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(new Set(calls.map(({ verb }) => verb))).toEqual(new Set(['get', 'list']));
    const listsOf = (plural) => calls.filter(({ objectRef }) => objectRef?.resource === plural);
    expect([listsOf('configmaps').length, listsOf('secrets').length]).toEqual([3, 0]);
  });

  test('policies read the cluster, and one that asks who created an object is skipped', async () => {
    const functions = { frozen: { use: './frozen.ts' }, admins: { use: './admins.ts' } };
    expect((await cli(['audit', '-n', 'shop'], functions)).results).toMatchObject([
      { name: 'web', function: 'frozen', verdict: 'deny' },
      { name: 'web', function: 'admins', verdict: 'skip' },
    ]);
    const input = toYaml(['shop', 'lab'].map((where) => pod({ name: 'a', namespace: where })));
    const { results } = await cli(['check', '-', '--as', 'admin'], functions, { input });
    expect(results.map(({ verdict }) => verdict)).toEqual(['deny', 'pass', 'pass', 'pass']);
  });

  test('--against lists only what a stricter config would flip', async () => {
    const stricter = configFile({ functions: labelled('^[a-z]+$') });
    const { code, results } = await cli(['audit', '--against', stricter], labelled(''));
    expect([code, results.length]).toEqual([1, MAPS / 10]);
    for (const result of results) expect(result).toMatchObject({ was: 'pass', verdict: 'deny' });
  });

  test.each([
    [['audit'], 'stranger', 'could not list configmaps, after 0 objects'],
    [['audit'], 'unknown', 'it answered 401'],
    [['audit', '-n', 'shpo'], 'admin', 'there is no namespace "shpo"'],
  ])('%j as %s exits 2 and says why', async (args, user, message) => {
    const result = await cli(args, labelled(''), { user });
    expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  });

  test('the job runs from its artifact under its own RBAC, and logs findings and metrics', async () => {
    const functions = {
      ...labelled(''),
      'ecr-scan': { params: { registries: ['111122223333.dkr.ecr.eu-west-1.amazonaws.com'] } },
      audit: { params: { maxFindings: 5 } },
    };
    const stack = await serve({ functions }, { cluster, files });
    await stack.runJob('audit', 'default').finally(() => stack.close());
    const lines = stack.logs.map((line) => JSON.parse(line)).filter((l) => l.function === 'audit');
    const finding = { message: 'finding', fields: { kind: 'ConfigMap', verdict: 'deny' } };
    const totals = { 'required-labels': { deny: 45, pass: 405 } };
    expect(lines).toMatchObject([
      ...Array(5).fill(finding),
      {
        message: 'summary',
        fields: { functions: totals, findingsNotLogged: 40, leftOut: ['ecr-scan'] },
      },
      { event: 'metrics', AuditDenials: 45, AuditWarnings: 0, cluster: 'default' },
      { succeeded: true },
    ]);
    const [{ Metrics }] = lines.at(-2)._aws.CloudWatchMetrics;
    expect(Metrics).toContainEqual({ Name: 'AuditDenials', Unit: 'Count' });
  });
});
