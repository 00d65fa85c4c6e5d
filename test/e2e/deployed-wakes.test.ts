import { afterAll, beforeAll, expect, test } from 'vitest';
import { installedConfigurations } from '../../infra/operate/apply.ts';
import { ConfigMap, Namespace } from '../../shared/index.ts';
import { startAccount } from '../harness/aws.ts';
import { startCluster } from '../harness/cluster.ts';
import { configFile, folderWith } from '../harness/files.ts';
import { refusals, withoutGrant } from '../harness/iam.ts';
import { describeWith } from '../harness/parts.ts';
import { policies } from '../harness/policies.ts';
import { startGatehouse } from '../harness/processes.ts';
import { webhooksSettled } from '../harness/webhooks.ts';

const configWith = (entry) => ({
  functions: { greeter: { use: './greeter.ts', ...entry } },
  clusters: { prod: {}, staging: {} },
});

// One story, in order. The functions are the assembly's, and call AWS under their roles' policies.
describeWith(['kubernetes', 'controllers', 'moto'], 'a woken job in a deployed stack', () => {
  let account, cluster, deployed;

  beforeAll(async () => {
    [account, cluster] = await Promise.all([
      startAccount(),
      startCluster({ controllers: 'serviceaccount-token' }),
    ]);
    deployed = await account.deploy(configWith(), policies);
  });
  afterAll(() => Promise.all([account?.stop(), cluster?.stop()]));

  const operate = (command) =>
    account.gatehouse([command, '--cluster', 'prod', '--kubeconfig', cluster.kubeconfig]);
  const linesOf = (event) =>
    account.logs.filter((line) => line.includes(`"event":"${event}"`)).map(JSON.parse);
  async function expectWelcome(name) {
    await webhooksSettled(cluster);
    await cluster.client.create(Namespace, { metadata: { name } });
    const welcome = { namespace: name, name: 'welcome' };
    await expect.poll(() => cluster.client.get(ConfigMap, welcome)).toBeDefined();
  }

  test('is woken once it is installed, and makes no pass for a probe', async () => {
    expect((await operate('doctor')).stdout).toContain(
      'greeter-wake has no webhook, so it wakes nothing',
    );
    expect(await operate('install')).toMatchObject({ code: 0 });
    expect(await operate('doctor')).toMatchObject({ code: 0 });
    await expect.poll(() => account.queues.of('greeter').queue.isEmpty).toBe(true);
    // The job wakes on ConfigMaps, and `install` has the API server try its URL with one.
    expect(linesOf('wake').map(({ name }) => name)).toEqual(['gatehouse-trial']);
    expect(linesOf('job').map(({ changes }) => changes)).toEqual([1]);
    await expectWelcome('shop');
    const { stdout } = await account.gatehouse(['manifests', '--cluster', 'prod']);
    expect(stdout).toContain('name: greeter-wake.platform.gatehouse.dev');
  });

  test("takes its schedule's events through the queue, one cluster to a call", async () => {
    const { queue, pool } = account.queues.of('greeter');
    await expect.poll(() => queue.isEmpty).toBe(true);
    queue.deliverTo(undefined);
    for (const { Input } of deployed.resources('AWS::Events::Rule')[0].Targets)
      await pool.invoke(Input);
    account.queues.deploy('platform', deployed.queuedJobs(account.functionEnv));
    const wholePasses = () => linesOf('job').filter(({ changes }) => changes === undefined);
    await expect
      .poll(() =>
        wholePasses()
          .map((line) => line.cluster)
          .sort(),
      )
      .toEqual(['prod', 'staging']);
  });

  test.each([
    ['_wake', 'sqs:SendMessage'],
    ['greeter', 'sqs:SendMessage'],
    ['greeter', 'sqs:ChangeMessageVisibility'],
  ])('%s has needed %s', (caller, action) => {
    const { calls, policies: granted } = account.iam;
    expect(refusals(calls, withoutGrant(granted, caller, action))).toEqual([
      expect.stringContaining(`${caller} may not ${action}`),
    ]);
  });

  test('blocks no write when its queue is gone, which `doctor` finds', async () => {
    account.queues.deploy('platform', []);
    await cluster.client.create(Namespace, { metadata: { name: 'unheard' } });
    await expect.poll(() => linesOf('wake').at(-1)).toMatchObject({ WakeFailures: 1 });
    expect((await operate('doctor')).stdout).toContain(
      "greeter-wake cannot send to its job's queue",
    );
  });

  test('with `wake: false`, the fallback answers until `install` removes the webhook', async () => {
    await account.deploy(configWith({ wake: false }), policies);
    const { code, stderr } = await cluster.kubectl(['create', 'namespace', 'late']);
    expect([code, stderr]).toEqual([
      0,
      expect.stringContaining('greeter-wake is no longer deployed'),
    ]);
    expect(await operate('install')).toMatchObject({ code: 0 });
    expect(await installedConfigurations(cluster.client, 'platform')).toEqual([]);
  });

  test('`dev` wakes it too, as its own account', async () => {
    const dev = startGatehouse([
      ...['dev', '--install', '--port', '0', '--state', folderWith()],
      ...['--config', configFile(configWith(), policies), '--kubeconfig', cluster.kubeconfig],
    ]);
    try {
      await dev.until(() => dev.stderr.includes('serving'));
      await expectWelcome('local');
      await dev.until(() => dev.stdout.includes('"event":"job"'));
    } finally {
      await dev.stop();
    }
    expect(dev.stdout.match(/"event":"wake"/g)).toHaveLength(1);
  });
});
