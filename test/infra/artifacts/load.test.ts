import { join } from 'node:path';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { buildDeployment } from '../../../infra/artifacts/build.ts';
import { loadDeployment } from '../../../infra/config/load.ts';
import { localFunction } from '../../../infra/local/environment.ts';
import { startSecretStore } from '../../../infra/local/secret-store.ts';
import { reviewFor } from '../../../shared/review/request-for.ts';
import { configFile, folderWith } from '../../harness/files.ts';
import { TOKEN } from '../../harness/handler.ts';
import { pod } from '../../harness/objects.ts';
import { run } from '../../harness/processes.ts';

const POLICY = `
  import { defineValidator, Pod } from 'gatehouse';
  export default defineValidator({ on: [Pod], validate: () => console.log('judging') });`;

const EVENT = {
  rawPath: `/own/eu/${TOKEN}`,
  headers: { 'content-type': 'application/json' },
  requestContext: { http: { method: 'POST' } },
  body: JSON.stringify(reviewFor(pod({ name: 'web' }))),
};

let built;
beforeAll(() => {
  const config = { functions: { own: { use: './own.ts' } }, clusters: { eu: {}, us: {} } };
  [built] = buildDeployment(loadDeployment(configFile(config, { 'own.ts': POLICY })), folderWith());
});

/** Loads the artifact in a process, and goes on with `script`. */
async function load(script, answer = () => ({ token: TOKEN })) {
  const reads = [];
  const store = await startSecretStore(async (name) => answer(reads.push(name)));
  onTestFinished(store.close);
  const code = `const { handler } = await import(process.argv[1]); ${script}`;
  const args = ['--input-type=module', '--eval', code, join(built.dir, 'index.mjs')];
  const { env } = localFunction(built, store.url);
  return { reads, ...(await run(process.execPath, args, { env })) };
}

const CALL = `console.log((await handler(${JSON.stringify(EVENT)})).statusCode)`;

test('loading reads one token, runs no policy and logs nothing', async () => {
  const { reads, code, stdout } = await load('process.exit()');
  expect([code, stdout]).toEqual([0, '']);
  expect(reads).toEqual([expect.stringMatching(/callers\/eu$/)]);
});

test("that cluster's first call then reads nothing", async () => {
  const { reads, stdout } = await load(CALL);
  expect(stdout).toMatch(/^judging\n.*"verdict":"allow".*\n200\n$/);
  expect(reads).toHaveLength(1);
});

test.each([
  ['fails', () => undefined],
  ['hangs', () => new Promise(() => {})],
])('if the read at load %s, the first call reads again', async (_, fault) => {
  const { stdout } = await load(CALL, (count) => (count === 1 ? fault() : { token: TOKEN }));
  expect(stdout).toMatch(/^judging\n.*\n200\n$/);
});
