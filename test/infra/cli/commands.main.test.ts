import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readableLine } from '../../../infra/cli/log-lines.ts';
import { plainText } from '../../../infra/cli/terminal.ts';
import { packagePath } from '../../../infra/package-root.ts';
import { reviewFor } from '../../../shared/review/request-for.ts';
import { configFile, folderWith } from '../../harness/files.ts';
import { pod } from '../../harness/objects.ts';
import { gatehouse, startTypeScript } from '../../harness/processes.ts';

const cwd = packagePath('.');
const fileWith = (content) => join(folderWith({ input: content }), 'input');

test('`npm start` shows a Pod allowed, a Pod denied and a patch', async () => {
  const { code, stdout } = await startTypeScript('infra/demo/main.ts', [], { cwd }).done;
  expect(code).toBe(0);
  expect(stdout).toMatch(
    /kuku-1 → pod-naming\n {2}allowed\n.*web-1 → pod-naming\n {2}denied \(403\).*"team":"platform"/s,
  );
});

test('`invoke` answers a manifest, and prints nothing else on standard output', async () => {
  const { code, stdout } = await gatehouse(['invoke', 'pod-naming', 'examples/pods/web-1.yaml'], {
    cwd,
  });
  expect([code, JSON.parse(stdout).response.allowed]).toEqual([0, false]);
});

test('`invoke` answers a review in its own version, as the cluster that is named', async () => {
  const config = configFile({
    functions: { 'pod-naming': { params: { pattern: '`";process.exit()\\\\' } } },
    clusters: { prod: {}, staging: { auth: 'bearer', modes: { 'pod-naming': 'warn' } } },
  });
  const review = { ...reviewFor(pod('web-1')), apiVersion: 'admission.k8s.io/v1beta1' };
  const { stdout } = await gatehouse([
    '--config',
    config,
    'invoke',
    'pod-naming',
    fileWith(JSON.stringify(review)),
    '--cluster',
    'staging',
  ]);
  expect(JSON.parse(stdout)).toMatchObject({
    apiVersion: review.apiVersion,
    response: {
      uid: review.request.uid,
      allowed: true,
      warnings: [expect.stringContaining('process.exit()')],
    },
  });
});

test("`invoke` judges by the params of its context's cluster", async () => {
  const kubeconfig = {
    clusters: [{ name: 'eu', cluster: { server: 'https://127.0.0.1:1' } }],
    users: [{ name: 'eu', user: { token: 'unused' } }],
    contexts: [{ name: 'eu', context: { cluster: 'eu', user: 'eu' } }],
  };
  const config = configFile({
    functions: { 'pod-naming': { params: { pattern: '^us-' } } },
    clusters: { us: {}, eu: { context: 'eu', params: { 'pod-naming': { pattern: '^eu-' } } } },
  });
  const review = fileWith(JSON.stringify(reviewFor(pod('eu-1'))));
  const { stdout } = await gatehouse(
    ['invoke', 'pod-naming', review, '--config', config, '--context', 'eu'],
    { env: { KUBECONFIG: fileWith(JSON.stringify(kubeconfig)) } },
  );
  expect(JSON.parse(stdout).response.allowed).toBe(true);
});

test('`build` writes an artifact for each function', async () => {
  const out = folderWith();
  expect(await gatehouse(['build', '--out', out], { cwd })).toMatchObject({ code: 0 });
  expect(
    readdirSync(out, { recursive: true })
      .filter((name) => name.includes('.'))
      .sort(),
  ).toEqual(['_fallback/index.mjs', 'default-labels/index.mjs', 'pod-naming/index.mjs']);
});

test.each([
  [['invoke', 'pod-namer', 'x'], 'choose one of default-labels, pod-naming'],
  [['invoke', 'pod-naming', 'absent.yaml'], 'absent.yaml: cannot be read'],
  [['dev', '--port', 'http'], 'must be a whole number'],
  [['dev', '--install'], 'name it with --kubeconfig'],
  [['install'], 'cannot find the stack platform'],
  [['uninstall'], 'cannot read the kubeconfig /dev/null: it is empty or malformed'],
  [['uninstall', '--kubeconfig', 'absent'], 'cannot read the kubeconfig absent: ENOENT'],
  [['build', '--config', 'absent.yaml'], 'absent.yaml: cannot be read'],
])('%j exits 2 and says why', async (args, message) => {
  const result = await gatehouse(args, { cwd });
  expect(result).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining(message) });
  expect(result.stderr).not.toMatch(/^\s+at /m);
});

test('every command is in --help, has an example, and but for `test` takes --config', async () => {
  const { code, stdout } = await gatehouse(['--help']);
  expect(code).toBe(0);
  for (const file of readdirSync(packagePath('infra/cli/commands'))) {
    const name = file.replace('.ts', '');
    let help = '';
    const command = (await import(packagePath(`infra/cli/commands/${file}`)))[name];
    command
      .configureOutput({
        writeOut: (text) => {
          help += text;
        },
      })
      .outputHelp();
    expect(stdout).toContain(`\n  ${name} `);
    expect(help).toMatch(new RegExp(`Example:\\n.*gatehouse ${name}`, 's'));
    expect(help.includes('--config <file>')).toBe(name !== 'test');
  }
});

test('a name cannot forge a log entry or drive the terminal', () => {
  const entry = {
    event: 'review',
    verdict: 'deny',
    cluster: 'prod',
    operation: 'CREATE',
    kind: 'Role',
    name: 'a\nallow\u001b[2J',
    user: 'u',
    durationMs: 1,
  };
  expect(plainText(readableLine(JSON.stringify(entry)))).toBe(
    'deny prod CREATE Role a\n    allow\\u001b[2J by u (1 ms)',
  );
});
