import { expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { webhooksSettled } from '../../harness/webhooks.ts';
import { account, clusters, deployed, installed, on, operate, secret } from './fleet.ts';

export function testInstall() {
  test('changes nothing while a route is dead', async () => {
    const routes = deployed.routes(account.functionEnv);
    account.gateway.deploy(routes.filter(({ target }) => target.name !== 'frozen'));
    const result = await operate('install', 'prod', '--wait', '0');
    account.gateway.deploy(routes);
    expect(result).toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining('the route of frozen is dead'),
    });
    expect(await installed('prod')).toEqual([]);
  });

  test('applies everything once, and is idempotent', async () => {
    const first = await operate('install', 'prod');
    expect(first).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('ValidatingWebhookConfiguration platform created'),
    });
    const second = await operate('install', 'prod');
    expect(second.stdout.split('\n').filter((line) => line && !line.endsWith('unchanged'))).toEqual(
      [`${clusters.prod.server} is installed as prod`],
    );
  });

  test('gives each function an identity of its own', async () => {
    const whoIs = async (name) => {
      const { token } = await secret(`accounts/${name}/prod`);
      return (
        await clusters.prod.kubectl(
          ['auth', 'whoami', '-o', 'jsonpath={.status.userInfo.username}'],
          { token },
        )
      ).stdout;
    };
    expect(await whoIs('frozen')).toBe('system:serviceaccount:gatehouse-platform:frozen');
    expect(await whoIs('census')).toBe('system:serviceaccount:gatehouse-platform:census');
  });

  test.each([
    ['prod', 'staging', 'prod is installed at'],
    ['staging', 'prod', 'is installed as prod, not staging'],
  ])('refuses to install %s through the kubeconfig of %s', async (name, through, message) => {
    expect(await account.gatehouse(['install', ...on(name, through)])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(message),
    });
  });

  test('`manifests` prints what kubectl can apply in its place', async () => {
    const { stdout } = await account.gatehouse(['manifests', '--cluster', 'staging']);
    const [configuration] = parseAllDocuments(stdout).map((document) => document.toJS());
    const { token } = await secret('callers/staging');
    expect(configuration.webhooks).toMatchObject([
      {
        failurePolicy: 'Ignore',
        clientConfig: { url: `https://${account.gateway.host}/pod-naming/staging/${token}` },
      },
    ]);
    await clusters.staging.apply(stdout);
    await Promise.all(Object.values(clusters).map(webhooksSettled));
    expect(await operate('doctor', 'staging')).toMatchObject({ code: 0 });
  });

  test('with a placeholder, `manifests` prints all but the token', async () => {
    const command = ['manifests', '--cluster', 'staging'];
    const whole = await account.gatehouse(command);
    const forGit = await account.gatehouse([...command, '--token-placeholder', '$&{TOKEN}']);
    const { token } = await secret('callers/staging');
    expect(forGit.stdout).not.toContain(token);
    expect(forGit.stdout.replaceAll('$&{TOKEN}', token)).toBe(whole.stdout);
  });
}
