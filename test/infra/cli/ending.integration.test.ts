import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { packagePath } from '../../../infra/package-root.ts';
import { toYaml } from '../../../infra/yaml/write.ts';
import { folderWith } from '../../harness/files.ts';
import { pod } from '../../harness/objects.ts';
import { cliArguments, start } from '../../harness/processes.ts';

/** As a user starts it, without Node's flags. */
const launch = (args, options) => start(process.execPath, [...cliArguments(), ...args], options);
const inShell = (script, cwd) =>
  start('bash', ['-o', 'pipefail', '-c', script, 'bash', process.execPath, ...cliArguments()], {
    cwd,
  }).done;

/** A project whose policy `rule` runs `atLoad` as it loads, and `body` on each Pod. */
function project({ atLoad = '', body = '', define = 'defineValidator', functions } = {}) {
  const method = define === 'defineValidator' ? 'validate' : 'mutate';
  return folderWith({
    'gatehouse.yaml': {
      name: 'platform',
      functions: { rule: { use: './rule.ts', timeoutSeconds: 3 }, ...functions },
    },
    'rule.ts': `import { ${define}, Pod } from 'gatehouse';
      ${atLoad};
      export default ${define}({ on: [Pod], async ${method}({ name }) { ${body} } });`,
    'pods.yaml': toYaml([pod('a'), pod('b')]),
    'pod.yaml': pod('a'),
  });
}

async function check(code) {
  const ran = await launch(['check', 'pods.yaml', '-o', 'json'], { cwd: project(code) }).done;
  const { results, problems = [] } = JSON.parse(ran.stdout);
  const verdicts = results.map(({ verdict }) => verdict);
  return { ...ran, verdicts, problems: problems.map(({ message }) => message).join('\n') };
}

function isRunning(pid) {
  // One that has ended, and that nobody has waited for, has no command line.
  return existsSync(`/proc/${pid}`) && readFileSync(`/proc/${pid}/cmdline`).length > 0;
}

test('--version prints the version', async () => {
  const { version } = JSON.parse(readFileSync(packagePath('package.json'), 'utf8'));
  expect(await launch(['--version']).done).toEqual({ code: 0, stdout: `${version}\n`, stderr: '' });
});

describe('in `check`, a policy that', () => {
  test('prints or leaves a timer changes neither the report nor the end', async () => {
    const noisy = (word) =>
      `console.log('${word}'); process.stdout.write('raw'); setInterval(() => {}, 50)`;
    expect(await check({ atLoad: noisy('loading'), body: noisy('judging') })).toMatchObject({
      code: 0,
      verdicts: ['pass', 'pass'],
      stderr: 'loading\nrawjudging\nrawjudging\nraw',
    });
  });

  test.each([
    ['rejects unhandled', "Promise.reject(new Error('lost'))", 'omits an await: lost'],
    [
      'throws in a timer',
      "await new Promise((go) => setTimeout(() => { go(); throw new Error('late'); }))",
      'omits an await: late',
    ],
    ['calls process.exit', 'process.exit(0)', 'a policy called process.exit(0)'],
    ['hides that it does', 'try { process.exit(0); } catch {}', 'a policy called process.exit(0)'],
    ['spins after an await', 'await 0; for (;;);', 'passed its deadline'],
    [
      'spins in a timer',
      'await new Promise(() => setTimeout(() => { for (;;); }))',
      'passed its deadline',
    ],
    ['never answers', 'await new Promise(() => {})', 'passed its deadline'],
  ])('%s makes the run incomplete, and the rest is judged', async (_, fault, problem) => {
    expect(await check({ body: `if (name === 'a') { ${fault} }` })).toMatchObject({
      code: 2,
      verdicts: [expect.any(String), 'pass'],
      problems: expect.stringContaining(problem),
    });
  });

  test('spins after it has answered is stopped and named', async () => {
    const body = "if (name === 'b') setImmediate(() => { for (;;); })";
    expect(await check({ body })).toMatchObject({
      code: 2,
      verdicts: ['pass', 'pass'],
      problems: expect.stringContaining('rule.ts was stopped after it had run for 10 s'),
    });
  });

  test('kills the process gives 2, and not the code of a denial', async () => {
    const cwd = project({ body: "process.kill(process.pid, 'SIGKILL')" });
    expect(await launch(['check', 'pod.yaml'], { cwd }).done).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('did not finish: it was ended by SIGKILL'),
    });
  });
});

describe('a policy that, as it loads,', () => {
  test.each([['check pod.yaml'], ['invoke rule pod.yaml'], ['build'], ['synth'], ['dev --port 0']])(
    'calls process.exit fails `%s`',
    async (line) => {
      const cwd = project({ atLoad: 'process.exit(0)' });
      expect(await launch(line.split(' '), { cwd }).done).toMatchObject({
        code: 2,
        stdout: '',
        stderr: expect.stringMatching(/gatehouse.yaml:\d+: .*called process.exit\(0\)/),
      });
    },
  );

  test.each([
    ['spins', 'for (;;);', 'still loading after 10 s'],
    ['rejects', "Promise.reject(new Error('lost'))", 'omits an await: lost'],
  ])('%s fails `build`', async (_, atLoad, message) => {
    expect(await launch(['build'], { cwd: project({ atLoad }) }).done).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(message),
    });
  });

  test("prints and leaves a timer spoils nothing of `invoke`'s", async () => {
    const cwd = project({ atLoad: "console.log('hello'); setInterval(() => {}, 50)" });
    const { code, stdout } = await launch(['invoke', 'rule', 'pod.yaml'], { cwd }).done;
    expect([code, JSON.parse(stdout).response.allowed]).toEqual([0, true]);
  });
});

test('`invoke` gets past an earlier mutator that spins', async () => {
  const functions = { 'pod-security': {} };
  const cwd = project({ define: 'defineMutator', body: 'await 0; for (;;);', functions });
  const { stdout, stderr } = await launch(['invoke', 'pod-security', 'pod.yaml'], { cwd }).done;
  expect(stderr).toContain('sent without the changes of rule');
  expect(JSON.parse(stdout).response.allowed).toBe(true);
});

describe('output that is lost', () => {
  test.each(['check pod.yaml', 'invoke rule pod.yaml', 'build', 'init new', '--version'])(
    'to a full disk fails `%s`',
    async (line) => {
      // A busy machine can take more than the project's 3 s to start the function for `invoke`.
      const cwd = project({ functions: { rule: { use: './rule.ts', timeoutSeconds: 30 } } });
      const { code, stderr } = await inShell(`"$@" ${line} > /dev/full`, cwd);
      const complaints = stderr.match(/cannot write to standard output: ENOSPC/g);
      expect([code, complaints?.length], stderr).toEqual([2, 1]);
    },
  );

  test('in part, at the last write, fails too', async () => {
    const { code, stderr } = await inShell('ulimit -f 1; "$@" check --help > help.txt', project());
    expect([code, stderr]).toEqual([2, expect.stringContaining('standard output: EFBIG')]);
  });

  test('to a closed pipe ends `check` quietly, and not as a clean run', async () => {
    const cwd = project();
    const pods = Array.from({ length: 2000 }, (_, at) => JSON.stringify(pod(`p-${at}`)));
    writeFileSync(join(cwd, 'many.json'), pods.join('\n'));
    expect(await inShell('"$@" check many.json -o json | head -1', cwd)).toEqual({
      code: 2,
      stdout: '{"results":[\n',
      stderr: '',
    });
  });

  test('on standard error leaves the verdict as it is', async () => {
    const cwd = project({ body: "console.log('hello')" });
    expect((await inShell('"$@" check pod.yaml 2> /dev/full', cwd)).code).toBe(0);
  });
});

describe.each(['SIGINT', 'SIGTERM', 'SIGKILL'])('%s', (signal) => {
  test("leaves nothing of `invoke`: no function's process, and no key on disk", async () => {
    const TMPDIR = folderWith();
    const cwd = project({
      body: "console.log('pid ' + process.pid); for (;;);",
      functions: { rule: { use: './rule.ts', timeoutSeconds: 30 } },
    });
    const invoke = launch(['invoke', 'rule', 'pod.yaml'], { cwd, env: { TMPDIR } });
    await invoke.until(() => invoke.stderr.includes('pid '));
    expect(await invoke.stop(signal)).toMatchObject({ code: null, stdout: '' });
    await expect.poll(() => isRunning(/pid (\d+)/.exec(invoke.stderr)[1])).toBe(false);
    expect(readdirSync(TMPDIR).filter((name) => name.startsWith('gatehouse-'))).toEqual([]);
  });
});

test('files that a shell passes as descriptors are read', async () => {
  const script = '"$@" check /dev/fd/3 /dev/fd/11 <(cat pod.yaml) 3< pod.yaml 11< <(cat pods.yaml)';
  expect(await inShell(script, project())).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('4 objects'),
  });
});

test("a policy's exit listener cannot change the code", async () => {
  const atLoad = "process.on('exit', () => { process.exitCode = 0; })";
  const cwd = project({ atLoad, body: "throw new Error('no')" });
  expect((await launch(['check', 'pod.yaml'], { cwd }).done).code).toBe(1);
});

test('Ctrl-C ends a busy `check`, and not by its own exit code', async () => {
  const cwd = project({ atLoad: "console.log('busy'); for (;;);" });
  const busy = launch(['check', 'pod.yaml'], { cwd });
  await busy.until(() => busy.stderr.includes('busy'));
  expect(await busy.stop('SIGINT')).toEqual({ code: null, stdout: '', stderr: 'busy\n' });
});

test('a folder that one run writes to is refused to others, until that run is gone', async ({
  onTestFinished,
}) => {
  const cwd = project();
  const first = launch(['dev', '--prebuild', '--port', '0', '--state', 'cdk.out'], { cwd });
  onTestFinished(() => first.stop());
  await first.until(() => first.stderr.includes('serving'));
  const files = ['webhooks.yaml', 'functions/rule/index.mjs', 'gatehouse.lock'];
  const state = () => files.map((file) => readFileSync(join(cwd, 'cdk.out', file), 'utf8'));
  const before = state();
  const config = join(project({ body: "console.log('other')" }), 'gatehouse.yaml');
  for (const line of ['dev --port 0 --state cdk.out', 'build --out cdk.out', 'synth']) {
    expect(await launch([`--config=${config}`, ...line.split(' ')], { cwd }).done).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('another run of gatehouse'),
    });
  }
  expect(state()).toEqual(before);

  process.kill(Number(before[2]), 'SIGKILL');
  await first.done;
  expect((await launch(['build', '--out', 'cdk.out'], { cwd }).done).code).toBe(0);
  expect(existsSync(join(cwd, 'cdk.out/gatehouse.lock'))).toBe(false);
});
