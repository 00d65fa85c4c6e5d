import { appendFileSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { listenOnLoopback } from '../../infra/gateway/loopback.ts';
import { ClusterRole, Job, Pod } from '../../shared/index.ts';
import { startCluster } from '../harness/cluster.ts';
import { configFile, folderWith } from '../harness/files.ts';
import { namespace, pod } from '../harness/objects.ts';
import { describeWith } from '../harness/parts.ts';
import { policies } from '../harness/policies.ts';
import { REPORT_DEFINITIONS } from '../harness/policy-reports.ts';
import { freePort } from '../harness/ports.ts';
import { gatehouse, startGatehouse } from '../harness/processes.ts';
import { workload } from '../harness/workloads.ts';

const REPLICAS = 50;
const PATIENTLY = { timeout: 60_000, interval: 250 };
const from = (image, more) => ({ containers: [{ name: 'app', image }], ...more });
const inShop = (name, more) => ({ name, namespace: 'shop', ...more });
const controlledBy = ({ apiVersion, kind, metadata: { name, uid } }) => ({
  ownerReferences: [{ apiVersion, kind, name, uid, controller: true }],
});

const functions = {
  'pod-security': {},
  'allowed-images': { params: { registries: ['ghcr.io/acme'] } },
};
const clusters = {
  eu: {
    context: 'eu',
    params: { 'allowed-images': { registries: ['ghcr.io/acme', 'eu.example.com'] } },
  },
  us: { context: 'us' },
};
const NO_ROLES = `import { ClusterRole, defineValidator } from 'gatehouse';
  export default defineValidator({ on: [ClusterRole], validate({ object, deny }) {
    if (object.metadata.labels?.legacy) deny('metadata.name', object.metadata.name + ' is legacy');
  } });`;
const ODD_NAME = 'a: "b"\u202e\x9b #c';

describeWith(['kubernetes'], 'auditing two real clusters', () => {
  let eu;
  let us;
  let kubeconfig;
  const waiting = [];
  const silent = createServer((socket) => waiting.push(socket.on('error', () => {})));
  const podsOf = (cluster) => cluster.client.list(Pod, { namespace: 'shop' });

  beforeAll(async () => {
    eu = await startCluster({ controllers: 'deployment,replicaset' });
    us = await startCluster({ users: { viewer: ['viewers'] } });
    const web = workload(
      'Deployment',
      from('ghcr.io/acme/web:1', { hostPID: true }),
      inShop('web'),
    );
    const local = pod(inShop('local'), from('eu.example.com/tool:1'));
    await eu.apply([
      namespace('shop'),
      local,
      { ...web, spec: { ...web.spec, replicas: REPLICAS } },
    ]);

    const backup = workload('CronJob', from('nginx:1'), inShop('backup'));
    await us.apply([namespace('shop'), namespace('lab'), local, backup, ...REPORT_DEFINITIONS]);
    const stored = await us.kubectl(['get', 'cronjob/backup', '-n', 'shop', '-o', 'json']);
    const ofBackup = inShop('backup-1', controlledBy(JSON.parse(stored.stdout)));
    const job = await us.client.create(Job, workload('Job', from('nginx:1'), ofBackup));
    await us.client.create(Pod, pod(inShop('backup-1-x', controlledBy(job)), from('nginx:1')));
    for (const name of [ODD_NAME, 'system*'])
      await us.client.create(ClusterRole, { metadata: { name, labels: { legacy: 'yes' } } });
    await us.kubectl(['create', 'clusterrole', 'pods', '--verb=list', '--resource=pods']);
    await us.kubectl([
      'create',
      'clusterrolebinding',
      'pods',
      '--clusterrole=pods',
      '--user=viewer',
    ]);

    const servers = {
      eu,
      us,
      limited: { ...us, user: 'viewer' },
      down: { server: `https://127.0.0.1:${await freePort()}`, ca: eu.ca },
      silent: { server: `https://${await listenOnLoopback(silent)}`, ca: eu.ca },
    };
    const config = {
      apiVersion: 'v1',
      kind: 'Config',
      users: ['admin', 'viewer'].map((name) => ({ name, user: { token: `token-${name}` } })),
      clusters: Object.entries(servers).map(([name, { server, ca }]) => ({
        name,
        cluster: { server, 'certificate-authority-data': btoa(ca) },
      })),
      contexts: Object.entries(servers).map(([name, { user = 'admin' }]) => ({
        name,
        context: { cluster: name, user },
      })),
      'current-context': 'eu',
    };
    kubeconfig = join(folderWith({ config }), 'config');
    await vi.waitFor(async () => expect(await podsOf(eu)).toHaveLength(REPLICAS + 1), PATIENTLY);
  }, 240_000);
  afterAll(() => Promise.all([eu?.stop(), us?.stop(), silent.close()]));

  const argumentsFor = (config, flags) => [
    'audit',
    '--config',
    config,
    '--kubeconfig',
    kubeconfig,
    ...flags,
  ];
  const auditAll = (config, ...flags) =>
    gatehouse(argumentsFor(config, ['--all-clusters', ...flags]));
  const headingsIn = (text) => text.match(/^(deny|warn|pass) .*/gm) ?? [];

  test("each cluster is judged by its own params, and a workload's Pods are one row", async () => {
    const { code, stdout } = await auditAll(configFile({ functions, clusters }));
    expect([code, headingsIn(stdout)]).toEqual([
      1,
      [
        'deny  pod-security  Deployment shop/web in eu (itself and 50 Pods)',
        'deny  allowed-images  CronJob shop/backup in us (itself and 1 Pod)',
        'deny  allowed-images  Pod shop/local in us',
      ],
    ]);
    expect(stdout).toContain(
      '50 Pods)\n  - spec.template.spec.hostPID: is true; remove it (baseline: hostNamespaces)\n\n',
    );
    expect(stdout).toMatch(/^eu +51 +0 +2 +53 +0\nus +3 +0 +2 +3 +0\naudited at \d{4}-.*Z$/m);
  });

  test('a cluster that cannot be read is not judged, and holds up no other', async () => {
    const broken = {
      silent: { context: 'silent' },
      down: { context: 'down' },
      typo: { context: 'ue' },
      bare: {},
    };
    const all = { ...broken, ...clusters, limited: { context: 'limited' } };
    const config = configFile({ functions, clusters: all });
    const started = Date.now();
    const running = startGatehouse(argumentsFor(config, ['--all-clusters', '-o', 'json']));
    await running.until(() => running.stdout.includes('"name":"local"') && waiting.length > 0);
    expect(running.stderr).not.toContain('silent');
    silent.on('connection', (socket) => socket.destroy());
    for (const socket of waiting) socket.destroy();

    const { code, stdout, stderr } = await running.done;
    const report = JSON.parse(stdout);
    expect([code, report.clusters]).toEqual([
      2,
      [
        ...Object.keys(broken).map((name) => ({ name, state: 'not judged', objects: 0 })),
        { name: 'eu', state: 'judged', objects: 53 },
        { name: 'us', state: 'judged', objects: 4 },
        { name: 'limited', state: 'partly judged', objects: 2 },
      ],
    ]);
    expect(Date.parse(report.time)).toBeGreaterThanOrEqual(started);
    expect(stderr).toMatch(/^down: .*ECONNREFUSED/m);
    expect(stderr).toContain('typo: the kubeconfig has no context "ue"');
    expect(stderr).toContain('bare: clusters.bare has no context; give it one');
    expect(stdout + stderr).not.toContain('token-');
    const ofBackup = report.results.filter(
      (one) => one.name === 'backup-1-x' && one.verdict === 'deny',
    );
    expect(
      Object.fromEntries(ofBackup.map(({ cluster, workload }) => [cluster, workload])),
    ).toEqual({
      us: { kind: 'CronJob', name: 'backup' },
      // It may not list Jobs.
      limited: { kind: 'Job', name: 'backup-1' },
    });
  });

  test('--against lists what flips in each cluster, also in one that is new', async () => {
    const config = configFile({ functions, clusters: { eu: clusters.eu } });
    const proposed = configFile({
      functions,
      clusters: { eu: { context: 'eu' }, us: clusters.us },
    });
    const { code, stdout, stderr } = await auditAll(config, '--against', proposed);
    expect([code, headingsIn(stdout).filter((line) => !line.includes('skip'))]).toEqual([
      1,
      [
        'pass → deny  allowed-images  Pod shop/local in eu',
        'pass → deny  allowed-images  CronJob shop/backup in us (itself and 1 Pod)',
        'pass → deny  allowed-images  Pod shop/local in us',
      ],
    ]);
    expect(stderr).toContain('has no cluster us, so by it no policy applies there');
  });

  test('a namespace may be missing from some clusters, but not from all', async () => {
    const config = configFile({ functions, clusters });
    expect(await auditAll(config, '-n', 'lab')).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('passed over: eu: there is no namespace "lab"'),
    });
    expect(await auditAll(config, '-n', 'lba')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('there is no namespace "lba" in any cluster'),
    });
  });

  test("a cluster stores its own part of the fleet's policy reports", async () => {
    const all = {
      ...functions,
      roles: { use: './roles.ts', objectSelector: { matchLabels: { legacy: 'yes' } } },
    };
    const config = configFile({ functions: all, clusters }, { 'roles.ts': NO_ROLES });
    const { stdout } = await auditAll(config, '-o', 'policyreport');
    const apply = ['apply', '--server-side', '-l', 'gatehouse.dev/cluster=us', '-f', '-'];
    expect(await us.kubectl(apply, { input: stdout })).toMatchObject({ code: 0, stderr: '' });

    const listed = await us.kubectl([
      'get',
      'policyreports,clusterpolicyreports',
      '-A',
      '-o',
      'json',
    ]);
    const { items } = JSON.parse(listed.stdout);
    const names = [
      'a: "b"\\u202e\\u009b #c',
      'backup',
      'backup-1',
      'backup-1-x',
      'local',
      'system*',
    ];
    expect(items.map(({ scope }) => scope.name).sort()).toEqual(names);
    expect(parseAllDocuments(stdout)).toHaveLength(53 + names.length);
    const { uid } = (await us.client.get(Pod, inShop('local'))).metadata;
    expect(items.find(({ scope }) => scope.name === 'local')).toMatchObject({
      metadata: { namespace: 'shop', ownerReferences: [{ kind: 'Pod', uid }] },
      scope: { apiVersion: 'v1', kind: 'Pod', namespace: 'shop', uid },
      summary: { pass: 1, fail: 1, warn: 0, error: 0, skip: 0 },
      results: [
        { policy: 'pod-security', result: 'pass', source: 'gatehouse' },
        {
          policy: 'allowed-images',
          result: 'fail',
          message: expect.stringContaining('eu.example'),
        },
      ],
    });
  });

  test('drafted exemptions make the audit clean, outlast a rollout, and cover nothing new', async () => {
    const all = { ...functions, frozen: { use: './frozen.ts' } };
    const config = configFile({ functions: all, clusters }, policies);
    appendFileSync(config, '# Ask the platform team.\n');
    const draft = join(dirname(config), 'draft.yaml');
    const drafted = await auditAll(config, '--draft-exemptions', draft, '--expires-in', '60d');
    expect(drafted).toMatchObject({ code: 1, stderr: expect.stringContaining('2 new exemptions') });
    const text = readFileSync(draft, 'utf8');
    expect(text).toContain('# Ask the platform team.');
    const [{ expires, ...first }] = parse(text).functions['pod-security'].exemptions;
    expect(first).toMatchObject({
      clusters: ['eu'],
      namespaces: ['shop'],
      names: ['web', 'web-*'],
    });
    expect(Date.parse(expires) - Date.parse(first.reason.slice(-10))).toBe(60 * 86_400_000);
    const clean = await auditAll(draft, '--strict');
    expect([clean.code, headingsIn(clean.stdout)]).toEqual([0, []]);

    await eu.kubectl(['set', 'image', 'deployment/web', 'app=ghcr.io/acme/web:2', '-n', 'shop']);
    const images = async () => (await podsOf(eu)).map(({ spec }) => spec.containers[0].image);
    await vi.waitFor(async () => expect(await images()).toContain('ghcr.io/acme/web:2'), PATIENTLY);
    await us.client.create(
      Pod,
      pod(inShop('web-1'), from('ghcr.io/acme/web:1', { hostPID: true })),
    );
    expect(headingsIn((await auditAll(draft)).stdout)).toEqual([
      'deny  pod-security  Pod shop/web-1 in us',
    ]);
  });

  test('under --against, the draft is of the proposed config, and exempts no wildcard', async () => {
    const config = configFile({ functions: {}, clusters: { us: clusters.us } });
    const proposed = configFile(
      { functions: { roles: { use: './roles.ts' } }, clusters: { us: clusters.us } },
      { 'roles.ts': NO_ROLES },
    );
    const draft = join(dirname(proposed), 'draft.yaml');
    const flags = ['--cluster', 'us', '--against', proposed, '--draft-exemptions', draft];
    const { stderr } = await gatehouse(argumentsFor(config, flags));
    expect(stderr).toContain('no exemption for ClusterRole system*');
    expect(parse(readFileSync(draft, 'utf8')).functions.roles.exemptions).toMatchObject([
      { clusters: ['us'], names: [ODD_NAME] },
    ]);
  });

  test.each([
    [['--context', 'eu'], "cannot be used with option '--context"],
    [['--expires-in', '7d'], 'applies only with --draft-exemptions'],
    [['-o', 'policyreport', '--against', 'CONFIG'], 'holds verdicts, not changes'],
    [['--draft-exemptions', 'CONFIG'], 'would overwrite'],
    [['--draft-exemptions', '.'], 'is a folder'],
  ])('%j is refused', async (flags, message) => {
    const config = configFile({ functions, clusters });
    const given = flags.map((flag) => flag.replace('CONFIG', config));
    expect(await auditAll(config, ...given)).toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining(message),
    });
  });
});
