import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { installedConfigurations } from '../../infra/operate/apply.ts';
import { ConfigMap, ValidatingWebhookConfiguration } from '../../shared/index.ts';
import { startCluster } from '../harness/cluster.ts';
import { configFile, folderWith } from '../harness/files.ts';
import { pod } from '../harness/objects.ts';
import { describeWith } from '../harness/parts.ts';
import { policies } from '../harness/policies.ts';
import { freePort } from '../harness/ports.ts';
import { cliArguments, run, startGatehouse } from '../harness/processes.ts';
import { webhooksSettled } from '../harness/webhooks.ts';

const files = {
  ...policies,
  'lib/banned.ts': "export const banned = 'first';",
  'ban.ts': `
    import { defineValidator, Pod } from 'gatehouse';
    import { banned } from './lib/banned.ts';
    export default defineValidator({ on: [Pod], validate: ({ name, deny }) => void (name === banned && deny('', 'is banned')) });`,
};

describeWith(['kubernetes'], '`gatehouse dev`', () => {
  let cluster;
  let config;
  let state;
  let port;
  let dev;

  beforeAll(async () => {
    [cluster, port] = await Promise.all([startCluster(), freePort()]);
    config = configFile(
      { functions: { ban: { use: './ban.ts' }, frozen: { use: './frozen.ts' } } },
      files,
    );
    state = folderWith();
  });
  afterAll(() => Promise.all([dev?.stop(), cluster?.stop()]));

  const launch = (...flags) =>
    startGatehouse([
      'dev',
      '--config',
      config,
      '--port',
      String(port),
      '--state',
      state,
      '--kubeconfig',
      cluster.kubeconfig,
      ...flags,
    ]);
  const refusalOf = async (name) =>
    (await cluster.kubectl(['create', '--dry-run=server', '-f', '-'], { input: pod(name) })).stderr;
  const installed = () => installedConfigurations(cluster.client, 'platform');
  const edit = (source) => writeFileSync(join(dirname(config), 'lib/banned.ts'), source);

  test('writes manifests that kubectl can apply, and changes no cluster by itself', async () => {
    dev = launch();
    await dev.until(() => existsSync(join(state, 'webhooks.yaml')));
    expect(await installed()).toEqual([]);
    for (const file of ['prerequisites.yaml', 'webhooks.yaml'])
      await cluster.apply(readFileSync(join(state, file), 'utf8'));
    await webhooksSettled(cluster);
    expect([await refusalOf('first'), await refusalOf('second')]).toEqual([
      expect.stringContaining('is banned'),
      '',
    ]);
  });

  test('lets functions read the cluster through the kubeconfig', async () => {
    const marker = await cluster.client.create(ConfigMap, {
      metadata: { name: 'frozen', namespace: 'default' },
    });
    expect(await refusalOf('second')).toContain('the namespace is frozen');
    await cluster.client.delete(ConfigMap, marker.metadata);
  });

  test('keeps serving through a broken edit, and rebuilds after a good one', async () => {
    edit('export const = ;');
    await dev.until(() => dev.stderr.includes('still serving the last good build'));
    expect(await refusalOf('first')).toContain('is banned');
    edit("export const banned = 'second';");
    await dev.until(() => dev.stderr.includes('rebuilt'));
    expect([await refusalOf('first'), await refusalOf('second')]).toEqual([
      '',
      expect.stringContaining('is banned'),
    ]);
  });

  test('keeps its CA and token across a restart, and shows the token to nobody', async () => {
    const { code, stdout, stderr } = await dev.stop('SIGINT');
    expect(code).toBe(0);
    expect(stdout + stderr).not.toContain(
      readFileSync(join(state, 'clusters/default/token'), 'utf8'),
    );
    dev = launch();
    await dev.until(() => dev.stderr.includes('serving'));
    expect(await refusalOf('second')).toContain('is banned');
    await dev.stop('SIGINT');
  });

  test('with --install, removes its webhooks on the way out', async () => {
    await cluster.client.delete(ValidatingWebhookConfiguration, { name: 'platform' });
    dev = launch('--install', '--own-accounts');
    await dev.until(() => dev.stderr.includes('serving'));
    await webhooksSettled(cluster);
    expect([await refusalOf('first'), await refusalOf('second')]).toEqual([
      '',
      expect.stringContaining('is banned'),
    ]);
    await dev.stop('SIGTERM');
    expect(await installed()).toEqual([]);
  });

  test('with --install, removes them too when its reader goes away, and says that it failed', async () => {
    const flags = ['--config', config, '--port', '0', '--state', state, '--install'];
    const command = [process.execPath, ...cliArguments(), 'dev', ...flags];
    let reading = true;
    const piped = run('bash', [
      '-o',
      'pipefail',
      '-c',
      '"$@" | head -1',
      'bash',
      ...command,
      '--kubeconfig',
      cluster.kubeconfig,
    ]).finally(() => {
      reading = false;
    });
    // Each review is a line of the log.
    while (reading) await refusalOf('first');
    expect(await piped).toMatchObject({ code: 2, stdout: expect.stringMatching(/^\{.*\}\n$/) });
    expect(await installed()).toEqual([]);
  });

  test("with --install, leaves a later run's webhooks to that run", async ({ onTestFinished }) => {
    dev = launch('--install');
    await dev.until(() => dev.stderr.includes('serving'));
    const later = launch('--install', '--port', '0', '--state', folderWith());
    onTestFinished(() => later.stop());
    await later.until(() => later.stderr.includes('serving'));
    await dev.stop('SIGINT');
    await expect.poll(() => refusalOf('second')).toContain('is banned');
    await later.stop('SIGHUP');
    expect(await installed()).toEqual([]);
  });

  test("with --install, leaves a deployed stack's webhooks alone", async () => {
    const webhook = {
      name: 'ban.platform.gatehouse.dev',
      admissionReviewVersions: ['v1'],
      sideEffects: 'None',
      clientConfig: { url: 'https://localhost:1/ban' },
    };
    await cluster.client.create(ValidatingWebhookConfiguration, {
      metadata: { name: 'platform' },
      webhooks: [webhook],
    });
    expect(await launch('--install').done).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('point elsewhere'),
    });
    expect(await installed()).toMatchObject([{ webhooks: [webhook] }]);
  });
});
