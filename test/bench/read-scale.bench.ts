import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { Ingress } from '../../shared/index.ts';
import { startCluster } from '../harness/cluster.ts';
import { configFile, folderWith } from '../harness/files.ts';
import { ingress } from '../harness/haproxy.ts';
import { describeWith } from '../harness/parts.ts';
import { gatehouse } from '../harness/processes.ts';

const SIZES = [10, 300, 3000, 30_000];
const MOST_GROWTH = 12;

const config = configFile({ functions: { 'unique-ingress-host': {} } });
const REPORT_USAGE = `import { isMainThread } from 'node:worker_threads';
  if (isMainThread) process.on('exit', () => console.error(JSON.stringify(process.resourceUsage())));`;
const probe = pathToFileURL(join(folderWith({ 'usage.mjs': REPORT_USAGE }), 'usage.mjs'));

/** Every tenth has one and the same host, which is the worst case for an index. */
const numbered = (at) =>
  ingress(`app-${at}`, at % 10 < 1 || at === 1 ? { routes: [{ host: 'shared.example' }] } : {});

/** The whole command, start-up included. */
async function measure(cluster, ingresses) {
  const flags = ['-o', 'json', '--config', config, '--kubeconfig', cluster.kubeconfig];
  const env = { NODE_OPTIONS: `--import=${probe}` };
  const { stdout, stderr } = await gatehouse(['audit', ...flags], { env });
  const { results } = JSON.parse(stdout);
  const denials = results.filter(({ verdict }) => verdict === 'deny').length;
  expect([results.length, denials]).toEqual([ingresses, ingresses / 10 + 1]);
  const usages = stderr
    .split('\n')
    .filter((line) => line.startsWith('{"userCPUTime"'))
    .map((line) => JSON.parse(line));
  const sum = (read) => usages.reduce((total, usage) => total + read(usage), 0);
  const cpuSeconds = sum(({ userCPUTime, systemCPUTime }) => userCPUTime + systemCPUTime) / 1e6;
  return { ingresses, cpuSeconds, peakMb: Math.round(sum(({ maxRSS }) => maxRSS) / 1024) };
}

describeWith(['kubernetes'], 'on a real API server', () => {
  test('`audit` with unique-ingress-host grows no faster than the cluster', async ({
    onTestFinished,
  }) => {
    const cluster = await startCluster();
    onTestFinished(cluster.stop);
    const rows = [];
    let made = 0;
    for (const size of SIZES) {
      const fill = async () => {
        while (made < size) await cluster.client.create(Ingress, numbered(made++));
      };
      await Promise.all(Array.from({ length: 16 }, fill));
      rows.push(await measure(cluster, size));
    }
    console.table(rows);
    // The first row is start-up, which would flatter the ratio of the last step if it were left in.
    const [startUp, small, medium, large] = rows;
    for (const cost of ['cpuSeconds', 'peakMb']) {
      expect(medium[cost] / small[cost]).toBeLessThan(MOST_GROWTH);
      expect(large[cost] / medium[cost]).toBeLessThan(MOST_GROWTH);
    }
    const work = ({ cpuSeconds }) => cpuSeconds - startUp.cpuSeconds;
    expect(work(large) / work(medium)).toBeLessThan(MOST_GROWTH);
  });
});
