import { expect, test } from 'vitest';
import { packagePath } from '../../infra/package-root.ts';
import { configFile, folderWith } from '../harness/files.ts';
import { run } from '../harness/processes.ts';
import { markdownTable, median, rounded } from './statistics.ts';

const FUNCTIONS = 50;
const CLUSTERS_PER_STACK = 20;
const SAMPLES = 3;
const MOST_GROWTH = 3;

const named = (prefix, count, make) =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => [`${prefix}${at}`, make(at)]));

/** No two functions are alike, and each stack has a cluster with params of its own. */
function fleetOf(stacks) {
  return configFile({
    functions: named('f', FUNCTIONS, (at) => ({
      use: 'pod-naming',
      params: { pattern: `^p${at}` },
    })),
    stacks: named('s', stacks, () => ({})),
    clusters: named('c', stacks * CLUSTERS_PER_STACK, (at) => ({
      stack: `s${at % stacks}`,
      ...(at < stacks && { params: { f0: { pattern: `^c${at}` } } }),
    })),
  });
}

/** The app of cdk.json, in a process of its own. The shell counts its children's CPU too. */
async function synthesis(config) {
  const env = { CDK_OUTDIR: folderWith(), CDK_CONTEXT_JSON: JSON.stringify({ config }) };
  const script = 'TIMEFORMAT="%R %U %S"; time node --import tsx infra/cli/main.ts synth';
  const { code, stderr } = await run('bash', ['-c', script], { env, cwd: packagePath('.') });
  expect(code, stderr).toBe(0);
  const [wall, user, system] = stderr.trim().split('\n').at(-1).split(' ').map(Number);
  return { wall, cpu: user + system };
}

test('ten stacks against one', async () => {
  const configs = [fleetOf(1), fleetOf(10)];
  const samples = [[], []];
  for (let round = 0; round < SAMPLES; round++) {
    for (const [at, config] of configs.entries()) samples[at].push(await synthesis(config));
  }
  const rows = ['wall', 'cpu'].map((key) => {
    const [one, ten] = samples.map((each) => median(each.map((sample) => sample[key])));
    return [key, ...[one, ten, ten / one].map(rounded)];
  });
  console.log(markdownTable(['Seconds', 'One stack', 'Ten stacks', 'Ratio'], rows));
  expect(rows[0][3]).toBeLessThanOrEqual(MOST_GROWTH);
});
