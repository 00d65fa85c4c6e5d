import { afterAll, beforeAll, expect, test } from 'vitest';
import { startGateway } from '../../infra/gateway/gateway.ts';
import { openServingIdentity } from '../../infra/gateway/serving-identity.ts';
import { startSecretStore } from '../../infra/local/secret-store.ts';
import { fillIn } from '../../infra/manifests/webhook-configuration.ts';
import { newToken } from '../../infra/operate/tokens.ts';
import { packagePath } from '../../infra/package-root.ts';
import { awsEnvironment, readAssembly } from '../harness/assembly.ts';
import { startCluster } from '../harness/cluster.ts';
import { folderWith } from '../harness/files.ts';
import { startIam } from '../harness/iam.ts';
import { deployment, pod } from '../harness/objects.ts';
import { describeWith } from '../harness/parts.ts';
import { run } from '../harness/processes.ts';
import { webhooksSettled } from '../harness/webhooks.ts';

describeWith(['kubernetes'], 'the shipped config, from `cdk synth` to kubectl', () => {
  const token = newToken();
  const logs = [];
  let cluster;
  let gateway;
  let store;
  let iam;

  beforeAll(async () => {
    const out = folderWith();
    const synth = await run(
      packagePath('node_modules/.bin/cdk'),
      ['synth', '--quiet', '--no-notices', '--no-lookups', '--output', out],
      {
        cwd: packagePath('.'),
        env: { CDK_HOME: folderWith() },
      },
    );
    expect(synth).toMatchObject({ code: 0 });
    const assembly = readAssembly(out);

    const [{ Name }] = assembly.resources('AWS::SecretsManager::Secret');
    store = await startSecretStore(async (name) => (name === Name ? { token } : undefined));
    const identity = await openServingIdentity(folderWith(), () => {});
    gateway = await startGateway({ identity, onLog: (_, line) => logs.push(line) });
    iam = await startIam({ policies: assembly.rolePolicies(), endpointFor: () => store.url });
    gateway.deploy(assembly.routes(awsEnvironment(iam.url)));

    cluster = await startCluster();
    const endpoint = { host: gateway.host, ca: identity.authority.cert, token };
    await cluster.apply(fillIn(assembly.release.clusters[0].configurations, endpoint));
    await webhooksSettled(cluster);
  });
  afterAll(() => Promise.all([cluster?.stop(), gateway?.close(), store?.close(), iam?.close()]));

  const create = (input, ...flags) =>
    cluster.kubectl(['create', '-f', '-', '-o', 'json', ...flags], { input });
  const created = async (...args) => JSON.parse((await create(...args)).stdout);

  test('kuku-1 is created with the default labels', async () => {
    expect((await created(pod('kuku-1'))).metadata.labels).toEqual({ team: 'platform' });
  });

  test('web-1 is refused, with how to fix it', async () => {
    const { code, stderr } = await create(pod('web-1'));
    expect(code).toBe(1);
    expect(stderr).toContain('Error from server (Forbidden)');
    expect(stderr).toContain(
      'admission webhook "pod-naming.platform.gatehouse.dev" denied the request: metadata.name: "web-1" does not match /kuku/; rename the Pod so that it does',
    );
  });

  test('generateName works both ways', async () => {
    const { metadata } = await created(pod({ generateName: 'kuku-' }));
    expect(metadata).toMatchObject({
      name: expect.stringMatching(/^kuku-\w{5}$/),
      labels: { team: 'platform' },
    });
    expect((await create(pod({ generateName: 'web-' }))).stderr).toContain(
      'metadata.generateName: "web-" gives a name that does not match /kuku/',
    );
  });

  test('a label that is set is kept', async () => {
    const labels = { team: 'payments' };
    expect((await created(pod({ name: 'kuku-2', labels }))).metadata.labels).toEqual(labels);
  });

  test('a workload is labelled, and its template is left alone', async () => {
    const { metadata, spec } = await created(deployment('web'));
    expect([metadata.labels, spec.template.metadata.labels]).toEqual([
      { team: 'platform' },
      { app: 'web' },
    ]);
  });

  test('kube-system never reaches a function', async () => {
    expect((await created(pod('coredns'), '-n', 'kube-system')).metadata.labels).toBeUndefined();
    expect(logs.join()).not.toContain('coredns');
  });

  test('each review leaves one line, without the object', async () => {
    await create(pod('web-logged', { containers: [{ name: 'app', image: 'private-image' }] }));
    const lines = () =>
      logs.map((line) => JSON.parse(line)).filter(({ name }) => name === 'web-logged');
    const common = {
      cluster: 'default',
      user: 'admin',
      operation: 'CREATE',
      kind: 'Pod',
      namespace: 'default',
      uid: expect.any(String),
      durationMs: expect.any(Number),
    };
    await expect.poll(lines).toMatchObject([
      { ...common, function: 'default-labels', verdict: 'allow' },
      { ...common, function: 'pod-naming', verdict: 'deny' },
    ]);
    expect(logs.join()).not.toMatch(new RegExp(`private-image|${token}`));
  });
});
