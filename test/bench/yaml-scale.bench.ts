import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { toYaml } from '../../infra/yaml/write.ts';
import { configFile, folderWith } from '../harness/files.ts';
import { pod } from '../harness/objects.ts';
import { gatehouse } from '../harness/processes.ts';

/** The last is just under the limit for a document. `MB=0.2,2` measures others. */
const MEGABYTES = (process.env.MB ?? '1.59,15.9').split(',').map(Number);
const MAX_RATIO = 12;

const config = configFile({ functions: { 'pod-naming': { params: { pattern: 'kuku' } } } });
const REPORT_USAGE = `import { isMainThread } from 'node:worker_threads';
  if (isMainThread) process.on('exit', () => console.error(JSON.stringify(process.resourceUsage())));`;
const probe = pathToFileURL(join(folderWith({ 'usage.mjs': REPORT_USAGE }), 'usage.mjs'));

const filled = (bytes, part) => part.repeat(bytes / part.length);
const inPod = (value) => `${toYaml([pod('web')])}extra: ${value}\n`;
const numbered = (count, part) => Array.from({ length: count }, (_, at) => part(at)).join('');

/** Each is one document of about that size, with a Pod that is denied at least. */
const SHAPES = {
  'a flow list of digits': (bytes) => inPod(`[${filled(bytes, '1,')}]`),
  'a flow list of maps': (bytes) => inPod(`[${filled(bytes, '{a: 1},')}]`),
  'a map of many keys': (bytes) => inPod(numbered(bytes / 14, (at) => `\n  k${at + 1e6}: 1`)),
  'a quoted string': (bytes) => inPod(`"${filled(bytes, 'a')}"`),
  'a block of short lines': (bytes) => inPod(`|${filled(bytes, '\n  short')}`),
  'a List of Pods': (bytes) => {
    const item = toYaml([[pod('web')]]);
    return `apiVersion: v1\nkind: List\nitems:\n${filled(bytes, item)}`;
  },
};

/** The whole command in a process of its own, start-up included. */
async function measure(text) {
  const file = join(folderWith({ 'in.yaml': text }), 'in.yaml');
  const { code, stderr } = await gatehouse(['check', file, '-o', 'json', '--config', config], {
    env: { NODE_OPTIONS: `--import=${probe}` },
  });
  expect(code, stderr).toBe(1);
  const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(stderr.trim().split('\n').at(-1));
  return { cpu: (userCPUTime + systemCPUTime) / 1e6, megabytes: maxRSS / 1024 };
}

test.each(Object.entries(SHAPES))('%s', async (shape, make) => {
  const [small, large] = [
    await measure(make(MEGABYTES[0] * 1e6)),
    await measure(make(MEGABYTES[1] * 1e6)),
  ];
  const change = (key, digits) =>
    `${small[key].toFixed(digits)} → ${large[key].toFixed(digits)} (×${(large[key] / small[key]).toFixed(1)})`;
  console.log(
    `${shape}, ${MEGABYTES.join(' → ')} MB: CPU s ${change('cpu', 1)}, peak MB ${change('megabytes', 0)}`,
  );
  expect(large.cpu / small.cpu).toBeLessThan(MAX_RATIO);
  expect(large.megabytes / small.megabytes).toBeLessThan(MAX_RATIO);
});
