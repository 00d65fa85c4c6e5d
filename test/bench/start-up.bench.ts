import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { postJson } from '../../infra/operate/post.ts';
import { packagePath } from '../../infra/package-root.ts';
import { reviewFor } from '../../shared/review/request-for.ts';
import { configFile } from '../harness/files.ts';
import { TYPICAL_FUNCTIONS } from '../harness/manifests.ts';
import { deployment } from '../harness/objects.ts';
import { run, start, startTypeScript } from '../harness/processes.ts';
import { markdownTable, median, rounded } from './statistics.ts';

const SIZES = [5, 50];
const SAMPLES = 5;
const MOST_GROWTH = 2;
const TICKS_PER_SECOND = 100;

const CLI = packagePath('lib/infra/cli/main.js');
const TEMPLATE = packagePath('infra/init/template');

// What `npx gatehouse` runs, made from the sources as they are now.
beforeAll(async () => {
  const { code, stderr } = await startTypeScript('infra/packaging/bundle-cli.ts', []).done;
  expect(code, stderr).toBe(0);
});

const named = (count, make) =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => make(at)));

/** No two files are alike, so no two functions can share a build. */
function ownPolicies(count) {
  const policy = readFileSync(join(TEMPLATE, 'policies/replica-limit.ts'), 'utf8');
  return configFile(
    { functions: named(count, (at) => [`f${at}`, { use: `./f${at}.ts`, params: { max: 10 } }]) },
    named(count, (at) => [`f${at}.ts`, policy.replace('lower it', `rule ${at} says to lower it`)]),
  );
}

function builtIns(count) {
  const typical = Object.entries(TYPICAL_FUNCTIONS).reverse();
  const entryAt = (at) => typical[at % typical.length];
  return configFile({
    functions: named(count, (at) => [`f${at}`, { use: entryAt(at)[0], ...entryAt(at)[1] }]),
  });
}

/** Of a process and all that it has started, running or ended. Only Linux tells this. */
function cpuSecondsOf(pid) {
  const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
  const ticks = stat.split(') ').at(-1).split(' ').slice(11, 15).map(Number);
  const children = readdirSync(`/proc/${pid}/task`).flatMap(
    (thread) => readFileSync(`/proc/${pid}/task/${thread}/children`, 'utf8').match(/\d+/g) ?? [],
  );
  const parts = [...ticks.map((each) => each / TICKS_PER_SECOND), ...children.map(cpuSecondsOf)];
  return parts.reduce((sum, each) => sum + each);
}

async function startOfDev(config) {
  const cwd = dirname(config);
  const dev = start(process.execPath, [CLI, 'dev', '--port', '0'], { cwd });
  try {
    await dev.until(() => dev.stderr.includes('serving'));
    const serving = cpuSecondsOf(dev.pid);
    const state = (file) => readFileSync(join(cwd, '.gatehouse', file), 'utf8');
    const [url] = state('webhooks.yaml').match(/https:\S+\/f0\/\S+/);
    const review = reviewFor({
      ...deployment('web'),
      spec: { ...deployment('web').spec, replicas: 11 },
    });
    const { body } = await postJson(url, JSON.stringify(review), { ca: state('ca.crt') });
    expect(JSON.parse(body).response.allowed).toBe(false);
    return { serving, firstCall: cpuSecondsOf(dev.pid) - serving };
  } finally {
    await dev.stop('SIGTERM');
  }
}

test('`dev` with 50 functions against 5', async () => {
  const rows = [];
  for (const [kind, make] of Object.entries({
    'Own policies': ownPolicies,
    'Built-ins': builtIns,
  })) {
    const samples = SIZES.map(() => []);
    for (let round = 0; round < SAMPLES; round++) {
      for (const [at, size] of SIZES.entries()) samples[at].push(await startOfDev(make(size)));
    }
    const [few, many] = samples.map((each) => median(each.map(({ serving }) => serving)));
    const firstCall = median(samples.flat().map(({ firstCall }) => firstCall));
    rows.push([kind, ...[few, many, many / few, firstCall].map(rounded)]);
  }
  const header = ['CPU seconds', '5 functions', '50 functions', 'Ratio', 'A first call'];
  console.log(markdownTable(header, rows));
  for (const [, , , ratio] of rows) expect(ratio).toBeLessThanOrEqual(MOST_GROWTH);
});

test('`check` of one file', async () => {
  const script = 'TIMEFORMAT="%U %S"; time "$@"';
  const command = [process.execPath, CLI, 'check', 'manifests/web.yaml'];
  const samples = [];
  for (let round = 0; round < SAMPLES; round++) {
    const { code, stderr } = await run('bash', ['-c', script, '-', ...command], { cwd: TEMPLATE });
    expect(code, stderr).toBe(0);
    const [user, system] = stderr.trim().split(' ').map(Number);
    samples.push(user + system);
  }
  console.log(`check of one file: ${rounded(median(samples))} s of CPU`);
});
