import { cpSync, existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { postJson } from '../../infra/operate/post.ts';
import { packagePath } from '../../infra/package-root.ts';
import { reviewFor } from '../../shared/review/request-for.ts';
import { readAssembly } from '../harness/assembly.ts';
import { folderWith } from '../harness/files.ts';
import { deployment } from '../harness/objects.ts';
import { freePort } from '../harness/ports.ts';
import { run, start } from '../harness/processes.ts';
import { startRegistry } from './registry.ts';

const OLDEST_NODE = '20.19.0';

let registry;
beforeAll(async () => {
  registry = await startRegistry();
});
afterAll(() => registry.close());

async function succeed(cwd, program, ...args) {
  const env = {
    npm_config_registry: registry.url,
    // npm reads both spellings, and would send even a call to loopback through a proxy.
    NPM_CONFIG_REGISTRY: registry.url,
    npm_config_noproxy: new URL(registry.url).hostname,
    npm_config_audit: 'false',
    npm_config_update_notifier: 'false',
    CDK_HOME: folderWith(),
  };
  const result = await run(program, args, { cwd, env });
  expect(result.code, `${program} ${args.join(' ')}\n${result.stderr}`).toBe(0);
  return result.stdout;
}

/** The checkout as it is now, without anything that git ignores. */
async function copyOfCheckout() {
  const dir = folderWith();
  const listed = await succeed(packagePath('.'), 'git', 'ls-files', '-coz', '--exclude-standard');
  for (const file of listed.split('\0').filter((name) => name && existsSync(packagePath(name)))) {
    cpSync(packagePath(file), join(dir, file));
  }
  return dir;
}

async function tarball() {
  const dir = await copyOfCheckout();
  symlinkSync(packagePath('node_modules'), join(dir, 'node_modules'));
  return join(dir, (await succeed(dir, 'npm', 'pack', '--silent')).trim());
}

async function gitUrl() {
  const dir = await copyOfCheckout();
  const author = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];
  await succeed(dir, 'git', 'init');
  await succeed(dir, 'git', 'add', '.');
  await succeed(dir, 'git', ...author, 'commit', '--no-gpg-sign', '--message', 'Snapshot');
  return `git+file://${dir}`;
}

/** The installed packages whose `engines` exclude this version of Node. */
async function packagesExcluding(dir, version) {
  const range = ':attr(engines, [node])';
  const found = await succeed(dir, 'npm', 'query', `${range}:not(:semver(${version}, ${range}))`);
  return JSON.parse(found).map(({ name }) => name);
}

describe.each([
  ['`npm pack`', tarball],
  ['a git URL', gitUrl],
])('an empty folder that installs from %s and runs `init`', (_, source) => {
  let dir;
  const npx = (...args) => succeed(dir, 'npx', '--no', '--', ...args);

  beforeAll(async () => {
    dir = folderWith();
    await succeed(dir, 'npm', 'install', await source());
    await npx('gatehouse', 'init');
  }, 600_000);

  test(`holds nothing that excludes Node ${OLDEST_NODE}`, async () => {
    expect(await packagesExcluding(dir, OLDEST_NODE)).toEqual([]);
    expect(await packagesExcluding(dir, '18.0.0')).toContain('@aws-sdk/core');
  });

  test('passes its tests', async () => {
    expect(await succeed(dir, 'npm', 'test')).toMatch(/pass 3\n.*fail 0/);
  });

  test('checks its manifests', async () => {
    const { results } = JSON.parse(await npx('gatehouse', 'check', 'manifests', '--output=json'));
    expect(results).toMatchObject([
      { name: 'web', verdict: 'pass' },
      { name: 'web', verdict: 'pass' },
    ]);
  });

  test('serves its policy with `dev`', async () => {
    const args = ['dev', '--port', String(await freePort()), '--state', 'state'];
    const dev = start(join(dir, 'node_modules/.bin/gatehouse'), args, { cwd: dir });
    const stateFile = (name) => readFileSync(join(dir, 'state', name), 'utf8');
    try {
      await dev.until(() => existsSync(join(dir, 'state/webhooks.yaml')));
      const [url] = stateFile('webhooks.yaml').match(/https:\S+replica-limit\S+/);
      const review = reviewFor({ ...deployment('web'), spec: { replicas: 11 } });
      const { body } = await postJson(url, JSON.stringify(review), { ca: stateFile('ca.crt') });
      expect(JSON.parse(body).response.status.message).toContain('is 11; lower it to 10');
    } finally {
      await dev.stop('SIGTERM');
    }
  });

  test('synthesizes with `cdk synth`', async () => {
    await npx('cdk', 'synth', '--quiet', '--no-notices', '--no-lookups');
    const routes = readAssembly(join(dir, 'cdk.out')).routes();
    expect(routes.map(({ key }) => key)).toContain('POST /replica-limit/{caller+}');
  });

  if (source !== tarball) return;

  test('can follow the guide to writing policies', async () => {
    const guide = ['writing-policies', 'jobs']
      .map((page) => readFileSync(packagePath(`docs/write/${page}.md`), 'utf8'))
      .join('');
    for (const [, file, content] of guide.matchAll(/```\w+ title="(.*?)"\n(.*?)```/gs)) {
      writeFileSync(join(dir, file), content);
    }
    expect(await succeed(dir, 'npm', 'test')).toMatch(/pass 4\n.*fail 0/);
    expect(await npx('gatehouse', 'build')).toContain('no-node-ports');
  });

  test('has types that accept those policies and refuse a wrong one', async () => {
    const tsc = () =>
      run(packagePath('node_modules/.bin/tsc'), ['--pretty', 'false'], { cwd: dir });
    expect(await tsc()).toMatchObject({ code: 0, stdout: '' });
    const policy = readFileSync(join(dir, 'policies/replica-limit.ts'), 'utf8');
    writeFileSync(join(dir, 'policies/typo.ts'), policy.replace('?.replicas', '?.replicaz'));
    expect((await tsc()).stdout).toContain("Property 'replicaz' does not exist");
  });

  test('takes the construct into a CommonJS CDK app of its own', async () => {
    const app = `
      const { App, Stack, aws_sqs } = require('aws-cdk-lib');
      const { Gatehouse } = require('gatehouse/cdk');
      const stack = new Stack(new App({ outdir: 'own.out', autoSynth: true }), 'platform');
      const { functions } = new Gatehouse(stack, 'Admission', {
        name: 'platform',
        functions: { limit: { use: './policies/replica-limit.ts', params: { max: 3 } } },
      });
      new aws_sqs.Queue(stack, 'Queue').grantSendMessages(functions.limit);`;
    writeFileSync(join(dir, 'app.cjs'), app);
    await succeed(dir, process.execPath, 'app.cjs');
    const assembly = readAssembly(join(dir, 'own.out'));
    expect(assembly.routes().map(({ key }) => key)).toContain('POST /limit/{caller+}');
    expect(JSON.stringify(assembly.resources('AWS::IAM::Policy'))).toContain('sqs:SendMessage');
  });
});
