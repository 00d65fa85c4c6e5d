import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { parse } from 'yaml';
import { postJson } from '../../infra/operate/post.ts';
import { packagePath } from '../../infra/package-root.ts';
import { ConfigMap } from '../../shared/index.ts';
import { startCluster } from '../harness/cluster.ts';
import { folderWith } from '../harness/files.ts';
import { policies } from '../harness/policies.ts';
import { webhooksSettled } from '../harness/webhooks.ts';
import { BRIDGES, startApiFront, startServiceFront } from './bridges.ts';
import { MINISTACK_VERSION } from './global-setup.ts';
import { startMiniStack } from './ministack.ts';
import { openTerminal, say } from './terminal.ts';

const STACK = 'platform';
const TOKEN_SECRET = 'gatehouse/platform/callers/default';
const HEALTHY = 'default matches the stack, and every endpoint answers';

let account, cluster, front, services, configFile;
let cdk, gatehouse, kubectl, transcript, editConfig;
let firstToken, rotatedToken;

beforeAll(async () => {
  [account, cluster] = await Promise.all([
    startMiniStack(),
    startCluster({ controllers: 'serviceaccount-token' }),
  ]);
  [front, services] = await Promise.all([
    startApiFront(account, STACK),
    startServiceFront(account),
  ]);
  const config = parse(readFileSync(packagePath('gatehouse.yaml'), 'utf8'));
  const dir = folderWith({
    'gatehouse.yaml': { ...config, caBundleFile: 'front.crt' },
    'front.crt': front.ca,
    'greeter.ts': policies['greeter.ts'],
  });
  configFile = join(dir, 'gatehouse.yaml');
  ({ cdk, gatehouse, kubectl, transcript, editConfig } = openTerminal({
    services,
    kubeconfig: cluster.kubeconfig,
    fronts: { [STACK]: front },
    configFile,
  }));

  say(`The account is MiniStack ${MINISTACK_VERSION} with IAM enforced, and not AWS.`);
  say('The cluster is a real kube-apiserver. These bridges cover what the emulator lacks:');
  for (const { name, gap } of BRIDGES) say(`- ${name}: ${gap}`);
});

afterAll(() => Promise.all([front?.close(), services?.close(), account?.stop(), cluster?.stop()]));

beforeEach(({ task }) => say(`\n== ${task.name}`));

function inventoryWith(names) {
  const functions = ['_fallback', ...names];
  return {
    apis: ['platform'],
    functions: functions.map((name) => `platform-${name}`),
    logGroups: ['_access', ...functions].map((name) => `/gatehouse/platform/${name}`),
    secrets: [TOKEN_SECRET],
  };
}

function createPod(name) {
  return kubectl(`run ${name} --image=nginx:1.29`);
}

async function stored(what) {
  const { code, stdout, stderr } = await cluster.kubectl(['get', what, '--output=json']);
  if (code !== 0) throw new Error(stderr);
  return JSON.parse(stdout).items;
}

async function storedPod(name) {
  return (await stored('pods')).find(({ metadata }) => metadata.name === name);
}

async function webhookUrls() {
  const installed = await stored('mutatingwebhookconfigurations,validatingwebhookconfigurations');
  return installed.flatMap(({ webhooks }) => webhooks.map(({ clientConfig }) => clientConfig.url));
}

function urlOf(name, token) {
  return `${front.url}/${name}/default/${token}`;
}

/** The API server learns of a change to its webhooks a moment after it is stored. */
function dryRun(name) {
  return expect.poll(async () => {
    const args = ['run', name, '--image=nginx:1.29', '--dry-run=server', '--output=name'];
    const { stdout, stderr } = await cluster.kubectl(args);
    return (stderr + stdout).trim();
  });
}

test('Bootstrap the account', async () => {
  await cdk('bootstrap');
  expect(await account.stack('CDKToolkit')).toMatchObject({ StackStatus: 'CREATE_COMPLETE' });
});

test('Deploy the stack', async () => {
  await cdk('deploy');
  expect(await account.stack(STACK)).toMatchObject({ StackStatus: 'CREATE_COMPLETE' });
  expect(await account.inventory()).toEqual(inventoryWith(['default-labels', 'pod-naming']));
  firstToken = (await account.secret(TOKEN_SECRET)).token;
});

test('Point the cluster at it', async () => {
  await gatehouse('install');
  expect(await webhookUrls()).toEqual([
    urlOf('default-labels', firstToken),
    urlOf('pod-naming', firstToken),
  ]);
  await dryRun('trial').toContain('does not match /kuku/');
});

test('One Pod is patched and one is denied', async () => {
  await kubectl('apply -f examples/pods/kuku-1.yaml');
  expect((await storedPod('kuku-1'))?.metadata.labels).toEqual({ team: 'platform' });
  await kubectl('get pods --show-labels');

  expect(await kubectl('apply -f examples/pods/web-1.yaml')).toContain(
    '"web-1" does not match /kuku/; rename the Pod so that it does',
  );
  expect(await storedPod('web-1')).toBeUndefined();
});

test("Read the denial in the function's log", async () => {
  const log = await gatehouse('logs pod-naming --denied');
  expect(log).toContain('web-1');
  expect(log).not.toContain('kuku-1');
});

test('Compare the cluster with the stack', async () => {
  expect(await gatehouse('doctor')).toBe(HEALTHY);
});

test('Rotate the token', async () => {
  await gatehouse('rotate --grace 2');
  const secret = await account.secret(TOKEN_SECRET);
  rotatedToken = secret.token;
  expect(secret).toEqual({ token: expect.not.stringContaining(firstToken) });
  expect(await webhookUrls()).toEqual([
    urlOf('default-labels', rotatedToken),
    urlOf('pod-naming', rotatedToken),
  ]);
  await createPod('kuku-2');
  expect((await storedPod('kuku-2'))?.metadata.labels).toMatchObject({ team: 'platform' });
});

test('Deploy again, with a changed param and without a function', async () => {
  editConfig('the pattern becomes ^web- and default-labels goes', ({ functions }) => {
    functions['pod-naming'].params.pattern = '^web-';
    delete functions['default-labels'];
  });
  await cdk('deploy');
  expect(await account.stack(STACK)).toMatchObject({ StackStatus: 'UPDATE_COMPLETE' });
  expect(await account.inventory()).toEqual(inventoryWith(['pod-naming']));
  expect(await account.secret(TOKEN_SECRET)).toEqual({ token: rotatedToken });
});

test("The new param holds, and the removed function's webhook blocks nothing", async () => {
  expect(await createPod('kuku-3')).toContain('"kuku-3" does not match /^web-/');
  expect(await storedPod('kuku-3')).toBeUndefined();

  expect(await createPod('web-2')).toContain('Warning: default-labels is no longer deployed');
  expect((await storedPod('web-2'))?.metadata.labels).toEqual({ run: 'web-2' });
});

test('Bring the cluster up to date', async () => {
  expect(await gatehouse('doctor')).toContain('default-labels is installed, but removed');
  await gatehouse('install');
  expect(await webhookUrls()).toEqual([urlOf('pod-naming', rotatedToken)]);
  await dryRun('web-3').toBe('pod/web-3');

  const withOldToken = await postJson(urlOf('pod-naming', firstToken), '{}', { ca: front.ca });
  say(`# The token from before the rotation gets HTTP ${withOldToken.status}.`);
  expect(withOldToken.status).toBe(401);
});

test('Deploy a second policy in one bundle with the first, which holds throughout', async () => {
  editConfig('pod-naming and a new allowed-images get `bundle: pods`', ({ functions }) => {
    functions['pod-naming'].bundle = 'pods';
    functions['allowed-images'] = { bundle: 'pods', params: { registries: ['ghcr.io/acme'] } };
  });
  await cdk('deploy');
  expect(await account.inventory()).toEqual(inventoryWith(['pods-validator']));
  expect(await createPod('db-1')).toContain('"db-1" does not match /^web-/');

  await gatehouse('install');
  await dryRun('db-2').toContain('allowed-images');
  expect(await createPod('db-2')).toMatch(/- pod-naming: .*"db-2".*\n- allowed-images: .*nginx/);
  expect(await gatehouse('doctor')).toBe(HEALTHY);

  const log = await gatehouse('logs allowed-images --denied');
  expect(log).toContain('allowed-images: deny default CREATE Pod default/db-2');
  expect(log).not.toContain('pod-naming');
});

test('Deploy a job that a new Namespace wakes, an hour ahead of its schedule', async () => {
  editConfig('a job that puts a ConfigMap in each new Namespace is added', ({ functions }) => {
    functions.greeter = { use: './greeter.ts' };
  });
  await cdk('deploy');
  await gatehouse('install');
  expect(await gatehouse('doctor')).toBe(HEALTHY);
  await webhooksSettled(cluster);

  await kubectl('create namespace shop');
  const welcome = { namespace: 'shop', name: 'welcome' };
  await expect.poll(() => cluster.client.get(ConfigMap, welcome)).toBeDefined();
  await kubectl('get configmaps --namespace shop');
  await expect
    .poll(() => gatehouse('logs greeter-wake'))
    .toContain('"kind":"Namespace","name":"shop"');
  await expect.poll(() => gatehouse('logs greeter')).toMatch(/"changes":\d,.*"succeeded":true/);
});

test('Uninstall', async () => {
  await gatehouse('uninstall');
  expect(await webhookUrls()).toEqual([]);
  await dryRun('trial').toBe('pod/trial');
});

test('Destroy the stack', async () => {
  expect(await account.stack(STACK)).toMatchObject({ EnableTerminationProtection: true });
  editConfig('terminationProtection becomes false', (config) => {
    config.terminationProtection = false;
  });
  await cdk('deploy');
  await cdk('destroy');
  expect(await account.stack(STACK)).toBeUndefined();
  expect(await account.inventory()).toEqual({
    apis: [],
    functions: [],
    logGroups: [],
    secrets: [],
  });

  await createPod('anything');
  expect(await storedPod('anything')).toBeDefined();
});

test('No command printed a token', () => {
  expect(transcript.join('\n')).not.toMatch(new RegExp(`${firstToken}|${rotatedToken}`));
});
