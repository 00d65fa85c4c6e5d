import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { createAuthority } from '../../infra/gateway/certificates.ts';
import { packagePath } from '../../infra/package-root.ts';
import {
  ClusterRole,
  ConfigMap,
  MutatingWebhookConfiguration,
  ValidatingWebhookConfiguration,
} from '../../shared/index.ts';
import { startAccount } from '../harness/aws.ts';
import { startCluster } from '../harness/cluster.ts';
import { folderWith } from '../harness/files.ts';
import { describeWith } from '../harness/parts.ts';
import { webhooksSettled } from '../harness/webhooks.ts';

const guardsItsOwnSetUp = `
  import { ClusterRole, ConfigMap, defineValidator, Namespace } from 'gatehouse';
  export default defineValidator({
    on: [Namespace, ClusterRole],
    access: [{ resource: ConfigMap, verbs: ['get'] }],
    validate() {},
  });`;

describeWith(['kubernetes', 'controllers', 'moto'], '`install` never locks a cluster out', () => {
  let account;
  let cluster;

  beforeAll(async () => {
    [account, cluster] = await Promise.all([
      startAccount(),
      startCluster({ controllers: 'serviceaccount-token' }),
    ]);
    await account.deploy(
      {
        functions: { own: { use: './own.ts' } },
        clusters: { prod: {}, metal: { auth: 'bearer' } },
      },
      { 'own.ts': guardsItsOwnSetUp },
    );
  });
  afterAll(() => Promise.all([account?.stop(), cluster?.stop()]));

  const install = (name, kubeconfig = cluster.kubeconfig) =>
    account.gatehouse(['install', '--cluster', name, '--kubeconfig', kubeconfig]);
  const leftOver = async () => [
    ...(await cluster.client.list(MutatingWebhookConfiguration)),
    ...(await cluster.client.list(ConfigMap, { labelSelector: 'gatehouse.dev/trial' })),
  ];
  async function breakCaBundle() {
    const live = await cluster.client.get(ValidatingWebhookConfiguration, { name: 'platform' });
    const { cert } = await createAuthority();
    live.webhooks[0].clientConfig.caBundle = Buffer.from(cert).toString('base64');
    await cluster.client.update(ValidatingWebhookConfiguration, live);
    await webhooksSettled(cluster);
  }

  test('it refuses an API server that cannot call the endpoint, although the operator can', async () => {
    expect(await install('metal')).toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringMatching(
        /API server cannot call .*credential is unknown.*--admission-config/,
      ),
    });
    expect(await cluster.client.list(ValidatingWebhookConfiguration)).toEqual([]);
    expect(await leftOver()).toEqual([]);
  });

  test('it installs one that can, and the trial leaves nothing behind', async () => {
    const { code, stdout } = await install('prod');
    expect(code).toBe(0);
    expect(stdout).not.toContain('warning');
    expect(await leftOver()).toEqual([]);
  });

  test("another way to the same cluster does not replace the functions' address", async () => {
    const tunnelled = readFileSync(cluster.kubeconfig, 'utf8').replace('127.0.0.1', 'localhost');
    const kubeconfig = join(folderWith({ kubeconfig: tunnelled }), 'kubeconfig');
    expect(await install('prod', kubeconfig)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining(`functions keep reading the cluster at ${cluster.server}`),
    });
    expect((await account.secret('accounts/own/prod')).server).toBe(cluster.server);
  });

  test('it mends a broken webhook that guards its own prerequisites', async () => {
    await breakCaBundle();
    expect(await install('prod')).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('ValidatingWebhookConfiguration platform updated'),
    });
  });

  test('it says what to do, without the token, when that webhook blocks a change', async () => {
    await cluster.client.delete(ClusterRole, { name: 'gatehouse:platform:own' });
    await breakCaBundle();
    const { stderr } = await install('prod');
    expect(stderr).toMatch(
      /blocks ClusterRole gatehouse:platform:own: .*x509.*gatehouse uninstall/,
    );
    expect(stderr).not.toContain((await account.secret('callers/prod')).token);
  });

  test('it finds the region and the profile in the variables that `cdk` reads', async () => {
    const credentials = '[ops]\naws_access_key_id = operator\naws_secret_access_key = testing\n';
    const dir = folderWith({ credentials, config: '[profile ops]\nregion = us-east-1\n' });
    const throughProfile = {
      AWS_DEFAULT_PROFILE: 'ops',
      AWS_ACCESS_KEY_ID: undefined,
      AWS_SECRET_ACCESS_KEY: undefined,
      AWS_CONFIG_FILE: join(dir, 'config'),
      AWS_SHARED_CREDENTIALS_FILE: join(dir, 'credentials'),
    };
    for (const env of [{ AWS_DEFAULT_REGION: 'us-east-1' }, throughProfile]) {
      expect(
        await account.gatehouse(['manifests', '--cluster', 'prod'], {
          AWS_REGION: undefined,
          ...env,
        }),
      ).toMatchObject({ code: 0, stderr: expect.not.stringContaining('client-side') });
    }
  });

  test('`manifests` names the way to apply a configuration that is too large for kubectl apply', async () => {
    await cluster.client.delete(ValidatingWebhookConfiguration, { name: 'platform' });
    // One webhook with 34 times Amazon's roots is about as large as 32 webhooks with their rules.
    const roots = readFileSync(packagePath('infra/manifests/amazon-roots.pem'), 'utf8');
    await account.deploy(
      {
        functions: { 'pod-naming': { params: { pattern: 'kuku' } } },
        clusters: { prod: {} },
        caBundleFile: 'roots.pem',
      },
      { 'roots.pem': roots.repeat(34) },
    );
    const { stdout: input, stderr } = await account.gatehouse(['manifests']);
    expect(stderr).toMatch(/ValidatingWebhookConfiguration platform is too large .*--server-side/);
    const apply = (...flags) => cluster.kubectl(['apply', '-f', '-', ...flags], { input });
    expect((await apply()).stderr).toContain('262144 bytes');
    expect(await apply('--server-side')).toMatchObject({ code: 0 });
  });
});
