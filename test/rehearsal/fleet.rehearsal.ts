import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { startCluster } from '../harness/cluster.ts';
import { folderWith } from '../harness/files.ts';
import { webhooksSettled } from '../harness/webhooks.ts';
import { startApiFront, startServiceFront } from './bridges.ts';
import { startMiniStack } from './ministack.ts';
import { openTerminal, say } from './terminal.ts';
import { tryPod, tryToCreate, withTraffic } from './traffic.ts';

const EU = { account: '111122223333', region: 'eu-west-1', profile: 'eu' };
const ROLLOUT = 'rollout --watch 6s';
const INGRESSES = '/apis/networking.k8s.io/v1/namespaces/default/ingresses';

const CONFIG = {
  name: 'platform',
  functions: {
    'allowed-images': { params: { registries: ['ghcr.io/acme'] } },
    'unique-ingress-host': {},
    tags: { use: './tags.ts' },
  },
  stacks: { canary: { caBundleFile: 'canary.crt' }, eu: { ...EU, caBundleFile: 'eu.crt' } },
  clusters: {
    staging: { stack: 'canary', context: 'staging' },
    prod: {
      stack: 'eu',
      standby: 'canary',
      context: 'prod',
      params: { 'allowed-images': { registries: ['ghcr.io/acme', 'eu.example.com'] } },
    },
  },
};

const policyThat = (body) => `
import { defineValidator, Pod } from 'gatehouse';
export default defineValidator({ on: [Pod], validate({ object, deny }) { ${body} } });`;
const refusing = (tag) =>
  policyThat(
    `if (object.spec?.containers[0]?.image?.endsWith(':${tag}')) deny('image', 'has the tag ${tag}; use another');`,
  );
const THROWING = policyThat("throw new Error('the release is broken');");

let account, euAccount, staging, prod, fronts, services, dir;
let cdk, gatehouse, kubectl, editConfig, last, transcript;

beforeAll(async () => {
  const options = { controllers: 'serviceaccount-token' };
  [account, staging, prod] = await Promise.all([
    startMiniStack(),
    startCluster(options),
    startCluster(options),
  ]);
  euAccount = account.elsewhere(EU.account, EU.region);
  services = await startServiceFront(account);
  fronts = {
    'platform-canary': await startApiFront(account, 'platform-canary'),
    'platform-eu': await startApiFront(euAccount, 'platform-eu'),
  };
  const clusters = Object.entries({ staging, prod });
  dir = folderWith({
    'gatehouse.yaml': CONFIG,
    'tags.ts': refusing('old'),
    'canary.crt': fronts['platform-canary'].ca,
    'eu.crt': fronts['platform-eu'].ca,
    'pod.yaml': {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name: 'web' },
      spec: { containers: [{ name: 'web', image: 'eu.example.com/web:1' }] },
    },
    'kubeconfig.yaml': {
      apiVersion: 'v1',
      kind: 'Config',
      users: [{ name: 'admin', user: { token: 'token-admin' } }],
      contexts: clusters.map(([name]) => ({ name, context: { cluster: name, user: 'admin' } })),
      clusters: clusters.map(([name, { server, ca }]) => ({
        name,
        cluster: { server, 'certificate-authority-data': btoa(ca) },
      })),
    },
  });
  ({ cdk, gatehouse, kubectl, editConfig, last, transcript } = openTerminal({
    services,
    fronts,
    kubeconfig: join(dir, 'kubeconfig.yaml'),
    configFile: join(dir, 'gatehouse.yaml'),
    awsConfig: `[profile eu]\naws_access_key_id = ${EU.account}\naws_secret_access_key = test\n`,
  }));
  say('A fleet: staging is served by the stack canary, and prod by eu, in another account.');
});

afterAll(() =>
  Promise.all([
    ...[services, ...Object.values(fronts ?? {})].map((front) => front?.close()),
    ...[account, staging, prod].map((server) => server?.stop()),
  ]),
);

beforeEach(({ task }) => say(`\n== ${task.name}`));

function release(description, source) {
  say(`# In tags.ts, ${description}.`);
  writeFileSync(join(dir, 'tags.ts'), source);
}

const underTraffic = (line, options) =>
  withTraffic([staging, prod], () => gatehouse(line, options));

async function hostsCalledBy(cluster) {
  const { stdout } = await cluster.kubectl(['get', 'validatingwebhookconfigurations', '-ojson']);
  const webhooks = JSON.parse(stdout).items.flatMap((item) => item.webhooks);
  return [...new Set(webhooks.map(({ clientConfig }) => new URL(clientConfig.url).origin))];
}

/** Which of the tags that the releases refuse is refused now. */
async function refusedTags(cluster) {
  const refused = [];
  for (const tag of ['old', 'beta']) {
    const answer = await tryPod(cluster, `ghcr.io/acme/web:${tag}`);
    if (answer !== 'admitted') refused.push(/has the tag (\w+)/.exec(answer)?.[1] ?? answer);
  }
  return refused;
}

const ingress = (name, host) => ({
  apiVersion: 'networking.k8s.io/v1',
  kind: 'Ingress',
  metadata: { name },
  spec: { rules: [{ host }] },
});

test('Bootstrap both accounts', async () => {
  await cdk('bootstrap aws://000000000000/us-east-1');
  await cdk(`bootstrap aws://${EU.account}/${EU.region} --profile eu`);
  for (const one of [account, euAccount])
    expect(await one.stack('CDKToolkit')).toMatchObject({ StackStatus: 'CREATE_COMPLETE' });
});

test('A watch that saw no review stops the rollout', async () => {
  expect(await gatehouse('rollout --watch 1s')).toContain('the watch saw no review');
  expect(last.code).toBe(2);
  expect(await hostsCalledBy(staging)).toEqual([fronts['platform-canary'].url]);
  expect(await euAccount.stack('platform-eu')).toBeUndefined();
});

test('With writes to watch, it goes on to both stacks', async () => {
  const { output, refusals } = await underTraffic(ROLLOUT);
  expect(output).toContain('rolled out to canary, eu');
  expect(refusals).toEqual([[], []]);
  expect(await hostsCalledBy(prod)).toEqual([fronts['platform-eu'].url]);
  expect((await euAccount.inventory()).apis).toEqual(['platform-eu']);
  expect((await account.inventory()).apis).toEqual(['platform-canary']);
  expect(await gatehouse('doctor --cluster prod')).toContain('prod matches the stack');
});

test("One entry's params give a Pod another verdict in each cluster", async () => {
  const pod = join(dir, 'pod.yaml');
  const denial = 'eu.example.com/web:1';
  expect(await kubectl(`apply --context staging -f ${pod}`)).toMatch(/denied.*eu\.example\.com/s);
  expect(await kubectl(`apply --context prod -f ${pod}`)).toBe('pod/web created');
  expect(await gatehouse(`check ${pod} --cluster staging`)).toContain(denial);
  expect(last.code).toBe(1);
  expect(await gatehouse(`check ${pod} --cluster prod`)).not.toContain(denial);
  expect(last.code).toBe(0);
});

test('A release that throws reaches the canary, is rolled back, and goes no further', async () => {
  const before = await euAccount.stack('platform-eu');
  release('the policy throws', THROWING);
  const { output, refusals } = await underTraffic(ROLLOUT);
  expect(output).toMatch(/fault: tags failed or timed out .*the release is broken/);
  expect(output).toContain('stopped at canary; not changed: eu');
  expect(last.code).toBe(1);
  expect(refusals[0]).not.toEqual([]);
  expect(refusals[1]).toEqual([]);
  expect(await refusedTags(staging)).toEqual(['old']);
  expect(await euAccount.stack('platform-eu')).toEqual(before);
  expect(await gatehouse('doctor --cluster staging')).toContain('rolled back');
});

test('A good release shows what flips, survives an interruption, and reaches both', async () => {
  await kubectl('run beta --context prod --image=ghcr.io/acme/web:beta');
  release('the tag beta is refused, and no longer old', refusing('beta'));
  await underTraffic(ROLLOUT, { interruptAt: 'watching for' });
  expect(await refusedTags(prod)).toEqual(['old']);

  const { output, refusals } = await underTraffic(ROLLOUT);
  expect(output).toMatch(/prod: the verdicts that would flip.*beta.*rolled out to canary, eu/s);
  expect(refusals).toEqual([[], []]);
  expect([await refusedTags(staging), await refusedTags(prod)]).toEqual([['beta'], ['beta']]);
});

test('Roll back without any source, and forward again with the same template', async () => {
  const { LastUpdatedTime } = await euAccount.stack('platform-eu');
  rmSync(join(dir, 'tags.ts'));
  await gatehouse('rollback --stack eu');
  expect([await refusedTags(staging), await refusedTags(prod)]).toEqual([['beta'], ['old']]);
  expect(await euAccount.stack('platform-eu')).toMatchObject({ LastUpdatedTime });
  expect(await gatehouse('doctor --cluster prod')).toContain('rolled back');

  release('all is as it was', refusing('beta'));
  const { output } = await underTraffic(ROLLOUT);
  expect(output).toContain('it has this release already');
  expect(await refusedTags(prod)).toEqual(['beta']);
  expect(await gatehouse('doctor --cluster prod')).not.toContain('rolled back');
});

test('A release that renames a function and denies too much goes back by its saved assembly', async () => {
  const { functions } = await account.inventory();
  editConfig('tags gives way to a policy that refuses every Pod', (config) => {
    delete config.functions.tags;
    config.functions['pod-naming'] = { params: { pattern: '^never$' } };
  });
  const { output } = await underTraffic(ROLLOUT);
  expect(output).toMatch(/the way back is to deploy the saved assembly.*\ndeploying/s);
  expect(output).toMatch(/fault: pod-naming denied \d+ of \d+ reviews/);
  expect((await account.inventory()).functions).toEqual(functions);
  await webhooksSettled(staging);
  expect(await refusedTags(staging)).toEqual(['beta']);
  editConfig('that is undone', (config) => {
    config.functions = CONFIG.functions;
  });
});

test('1,000 writes run through a planned move, and each gets its verdict', async () => {
  await prod.apply(ingress('shop', 'shop.example.com'));
  const writes = [
    [() => tryPod(prod, 'eu.example.com/web:1'), /^admitted$/],
    [() => tryPod(prod, 'docker.io/web:1'), /denied.*docker\.io/s],
    [() => tryToCreate(prod, INGRESSES, ingress('blog', 'blog.example.com')), /^admitted$/],
    [() => tryToCreate(prod, INGRESSES, ingress('copy', 'shop.example.com')), /denied.*shop/s],
  ];
  const wrong = [];
  let sent = 0;
  async function writeWhile(goesOn) {
    while (goesOn()) {
      const [write, expected] = writes[sent++ % writes.length];
      const answer = await write();
      if (!expected.test(answer)) wrong.push(answer);
    }
  }
  const writers = (goesOn) => Promise.all([writeWhile(goesOn), writeWhile(goesOn)]);

  await writers(() => sent < 100);
  let hasMoved = false;
  const writing = writers(() => !hasMoved || sent < 1000);
  const output = await gatehouse('switch --cluster prod');
  hasMoved = true;
  await writing;
  say(`# ${sent} writes, of which ${wrong.length} got a wrong verdict.`);
  expect(output).toContain('prod calls platform-canary');
  expect(wrong).toEqual([]);
  expect(await hostsCalledBy(prod)).toEqual([fronts['platform-canary'].url]);

  await gatehouse('switch --cluster prod --back');
  expect(await hostsCalledBy(prod)).toEqual([fronts['platform-eu'].url]);
});

test('With its own stack dead, one command restores writes, which are still judged', async () => {
  say('# The endpoint of eu stops answering, and so does every service of its region.');
  await fronts['platform-eu'].close();
  services.refuse(EU.region);
  expect(await tryPod(prod, 'eu.example.com/web:1')).toContain('failed calling webhook');

  await gatehouse('switch --stack eu');
  expect(await tryPod(prod, 'eu.example.com/web:1')).toBe('admitted');
  expect(await tryPod(prod, 'docker.io/web:1')).toMatch(/denied.*docker\.io/s);
  const copy = ingress('copy', 'shop.example.com');
  expect(await tryToCreate(prod, INGRESSES, copy)).toMatch(/denied.*shop\.example\.com/s);
});

test('No command printed a token', async () => {
  const secrets = await Promise.all([
    account.secret('gatehouse/platform-canary/callers/staging'),
    account.secret('gatehouse/platform-canary/callers/prod'),
    euAccount.secret('gatehouse/platform-eu/callers/prod'),
  ]);
  expect(transcript.join('\n')).not.toMatch(
    new RegExp(secrets.map(({ token }) => token).join('|')),
  );
});
