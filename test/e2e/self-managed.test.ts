import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, expect, test } from 'vitest';
import { loadDeployment } from '../../infra/config/load.ts';
import { createAuthority, issueClientCertificate } from '../../infra/gateway/certificates.ts';
import { startLocalStack } from '../../infra/local/local-stack.ts';
import { postJson } from '../../infra/operate/post.ts';
import { packagePath } from '../../infra/package-root.ts';
import { startAccount } from '../harness/aws.ts';
import { startCluster } from '../harness/cluster.ts';
import { configFile, folderWith } from '../harness/files.ts';
import { pod } from '../harness/objects.ts';
import { describeWith } from '../harness/parts.ts';
import { webhooksSettled } from '../harness/webhooks.ts';

const functions = {
  'default-labels': { params: { labels: { team: 'platform' } } },
  'pod-naming': { params: { pattern: 'kuku' } },
};

describeWith(['kubernetes', 'moto'], 'a self-managed control plane', () => {
  const stops = [];
  afterEach(() => Promise.all(stops.splice(0).map((stop) => stop())));

  /** What creating a good Pod comes to, with the API server given that folder's config or none. */
  async function outcomeWith(configDir, manifests) {
    const flags = configDir
      ? [`--admission-control-config-file=${join(configDir, 'admission-configuration.yaml')}`]
      : [];
    const cluster = await startCluster({ flags });
    try {
      await cluster.apply(manifests);
      await webhooksSettled(cluster);
      const { stdout, stderr } = await cluster.kubectl(
        ['create', '-f', '-', '-o', 'jsonpath={.metadata.labels}'],
        { input: pod('kuku-1') },
      );
      return stdout || stderr;
    } finally {
      await cluster.stop();
    }
  }

  test('is accepted with the emitted bearer token, refused without, and rotates in two steps', async () => {
    const account = await startAccount();
    stops.push(account.stop);
    const clusters = { metal: { auth: 'bearer' } };
    const { file } = await account.deploy({ functions, clusters, tokenCacheSeconds: 10 });
    // What is deployed counts, and not what the config has come to say.
    writeFileSync(file, readFileSync(file, 'utf8').replace('Seconds: 10', 'Seconds: 900'));
    expect(readFileSync(file, 'utf8')).toContain('tokenCacheSeconds: 900');
    const { token: old } = await account.secret('callers/metal');
    const { stdout: manifests } = await account.gatehouse(['manifests']);
    expect(manifests).toContain('/pod-naming/metal\n');
    expect(manifests).not.toContain(old);
    const status = async (path, headers) =>
      (
        await postJson(`https://${account.gateway.host}/pod-naming/${path}`, '', {
          ca: account.ca,
          headers,
        })
      ).status;
    expect(await status(`metal/${old}`)).toBe(401);

    expect((await account.gatehouse(['rotate'])).stdout).toContain('Both tokens are valid');
    // 400 is for the empty body, so the caller was accepted.
    expect(await status('metal', { authorization: `Bearer ${old}` })).toBe(400);
    const dir = folderWith();
    expect(
      await account.gatehouse(['manifests', '--admission-config', dir, '--node-dir', dir]),
    ).toMatchObject({ code: 0, stdout: '' });
    expect(await account.gatehouse(['rotate', '--finish'])).toMatchObject({
      code: 0,
      stdout: 'Rotated. The old token stops working within 10 seconds.\n',
    });
    await sleep(10_000);

    expect(await status('metal', { authorization: `Bearer ${old}` })).toBe(401);
    expect(await outcomeWith(dir, manifests)).toBe('{"team":"platform"}');
    expect(await outcomeWith(undefined, manifests)).toContain(
      'the cluster or its credential is unknown',
    );
  });

  test('is accepted with its own client certificate, and with no other', async () => {
    const domain = {
      name: 'admission.example.com',
      certificateArn: 'arn:aws:acm:us-east-1:111122223333:certificate/example',
      truststoreFile: packagePath('infra/manifests/amazon-roots.pem'),
    };
    const file = configFile({
      functions,
      domain,
      clusters: { east: { auth: 'mtls' }, west: { auth: 'mtls' } },
    });
    const stateDir = folderWith();
    const stack = await startLocalStack(loadDeployment(file), { stateDir, onLog() {} });
    stops.push(stack.close);
    const { configurations } = stack.release('east');
    expect(await outcomeWith(join(stateDir, 'clusters/east'), configurations)).toBe(
      '{"team":"platform"}',
    );
    expect(await outcomeWith(join(stateDir, 'clusters/west'), configurations)).toContain(
      'credential is unknown',
    );

    const selfMade = await issueClientCertificate(await createAuthority(), 'east');
    for (const certificate of [selfMade, {}]) {
      const answer = await postJson(`https://${stack.host}/pod-naming/east`, '', {
        ca: stack.ca,
        ...certificate,
      });
      expect(answer.status).toBe(401);
    }
  });
});
