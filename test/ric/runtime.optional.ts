// `npm run ric`: the same events through the local gateway's runtime and through AWS's own.
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { buildDeployment } from '../../infra/artifacts/build.ts';
import { loadDeployment } from '../../infra/config/load.ts';
import { FunctionPool } from '../../infra/gateway/function-pool.ts';
import { localFunction } from '../../infra/local/environment.ts';
import { startSecretStore } from '../../infra/local/secret-store.ts';
import { stringifyJson } from '../../shared/json/codec.ts';
import { reviewFor } from '../../shared/review/request-for.ts';
import { configFile, folderWith } from '../harness/files.ts';
import { TOKEN } from '../harness/handler.ts';
import { pod } from '../harness/objects.ts';
import { installRuntimeClient } from './install.ts';
import { startUnderRuntimeClient } from './runtime-api.ts';

const policy = `
  import { defineMutator, Pod } from 'gatehouse';
  let ticks = 0;
  export default defineMutator({
    on: [Pod],
    timeoutSeconds: 4,
    async mutate({ name, object, warn }) {
      if (name === 'throw') throw new Error('boom');
      while (name === 'spin');
      if (name === 'late') for (await new Promise((wake) => setTimeout(wake, 5)); ; );
      if (name === 'timer') await new Promise(() => setTimeout(() => { for (;;); }));
      if (name === 'hang') await new Promise(() => {});
      if (name === 'forget') Promise.reject(new Error('nobody awaits this'));
      if (name === 'forget') await new Promise((wake) => setTimeout(wake, 50));
      if (name === 'tick') setInterval(() => ticks++, 10);
      if (name === 'ticks') warn(ticks < 10 ? 'was frozen' : 'kept running');
      object.metadata.annotations = { name, id: String(object.spec.id) };
    },
  });`;

let installed;
let store;
let spec;

beforeAll(async () => {
  installed = installRuntimeClient();
  store = await startSecretStore(async () => ({ token: TOKEN }));
  const config = configFile({ functions: { own: { use: './own.ts' } } }, { 'own.ts': policy });
  spec = localFunction(buildDeployment(loadDeployment(config), folderWith())[0], store.url);
}, 1_800_000);
afterAll(() => store?.close());

const eventOf = (name, { spec: podSpec, ...event } = {}) => ({
  version: '2.0',
  rawPath: `/own/default/${TOKEN}`,
  headers: { 'content-type': 'application/json' },
  requestContext: { domainName: 'localhost', http: { method: 'POST' } },
  body: stringifyJson(reviewFor(pod(name, podSpec))),
  ...event,
});

/** Each event's result, and the metric lines without their times and stacks. */
async function replay(runtime, lines, events) {
  onTestFinished(() => runtime.kill());
  const results = [];
  for (const event of events) {
    results.push(await runtime.invoke(JSON.stringify(event)).catch(() => 'function error'));
    await sleep(300);
  }
  const metrics = lines()
    .filter((line) => line.startsWith('{') && line.includes('"_aws"'))
    .map((line) => ({ ...JSON.parse(line), durationMs: 0, _aws: 0, error: 0 }));
  return { results, metrics };
}

test.each([
  ['text outside ASCII', [eventOf('pöd-😀')], 'JSONPatch'],
  ['an int64', [eventOf('big', { spec: { id: 9223372036854775807n } })], 'JSONPatch'],
  ['5 MB', [eventOf('large', { spec: { text: 'é'.repeat(2_500_000) } })], 'JSONPatch'],
  ['a wrong token', [eventOf('a', { rawPath: '/own/default/wrong' })], 'Unauthorized'],
  ['a broken body', [eventOf('a', { body: '{' })], 'not valid JSON'],
  ['a throw', [eventOf('throw'), eventOf('next')], 'it failed'],
  ['a busy loop', [eventOf('spin'), eventOf('next')], 'passed its deadline'],
  ['a busy loop after an await', [eventOf('late'), eventOf('next')], 'passed its deadline'],
  ['a busy loop in a timer', [eventOf('timer'), eventOf('next')], 'passed its deadline'],
  ['a hang', [eventOf('hang'), eventOf('next')], 'passed its deadline'],
  ['a promise that nobody awaits', [eventOf('forget')], 'function error'],
  ['a timer left running', [eventOf('tick'), eventOf('ticks')], 'was frozen'],
])('%s comes to the same under both', async (_, events, expected) => {
  const aws = await startUnderRuntimeClient(installed, spec);
  const underAws = await replay(aws, aws.lines, events);
  const lines = [];
  const local = new FunctionPool(spec, (_name, line) => lines.push(line));
  expect(underAws.results.join()).toContain(expected);
  expect(underAws.metrics).toHaveLength(expected === 'function error' ? 0 : events.length);
  expect(await replay(local, () => lines, events)).toEqual(underAws);
});
