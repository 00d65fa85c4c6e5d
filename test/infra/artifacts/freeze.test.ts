import { createServer } from 'node:https';
import { join } from 'node:path';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { buildDeployment } from '../../../infra/artifacts/build.ts';
import { loadDeployment } from '../../../infra/config/load.ts';
import { createAuthority, issueServerCertificate } from '../../../infra/gateway/certificates.ts';
import { closeNow, listenOnLoopback } from '../../../infra/gateway/loopback.ts';
import { localFunction } from '../../../infra/local/environment.ts';
import { reviewFor } from '../../../shared/review/request-for.ts';
import { configFile, folderWith } from '../../harness/files.ts';
import { TOKEN } from '../../harness/handler.ts';
import { pod } from '../../harness/objects.ts';
import { run } from '../../harness/processes.ts';

const NEXT = 'the-token-that-a-rotation-staged';

const POLICY = `
  import { defineValidator, Pod } from 'gatehouse';
  export default defineValidator({ on: [Pod], validate() {} });`;

let built;
beforeAll(() => {
  const config = {
    tokenCacheSeconds: 3600,
    functions: { own: { use: './own.ts' } },
    clusters: { eu: {} },
  };
  [built] = buildDeployment(loadDeployment(configFile(config, { 'own.ts': POLICY })), folderWith());
});

/** A rotation begins after the first read. `fate` meets any later request on that read's connection. */
async function startStore(fate) {
  const authority = await createAuthority();
  const used = new Set();
  const server = createServer(await issueServerCertificate(authority), ({ socket }, response) => {
    if (fate && used.has(socket)) return fate(socket);
    const tokens = { token: TOKEN, next: used.size > 0 ? NEXT : undefined };
    used.add(socket);
    response.end(JSON.stringify({ SecretString: JSON.stringify(tokens) }));
  });
  server.keepAliveTimeout = 0;
  onTestFinished(() => closeNow(server));
  const caFile = join(folderWith({ 'ca.crt': authority.cert }), 'ca.crt');
  return { url: `https://${await listenOnLoopback(server)}`, caFile, used };
}

/** Loads the artifact, moves its clock as a freeze does, and calls it. */
async function statusAfterFreeze({ url, caFile }, minutes, token) {
  const event = {
    rawPath: `/own/eu/${token}`,
    headers: { 'content-type': 'application/json' },
    requestContext: { http: { method: 'POST' } },
    body: JSON.stringify(reviewFor(pod({ name: 'web' }))),
  };
  const code = `
    const { handler } = await import(process.argv[1]);
    const { now } = Date;
    Date.now = () => now() + ${minutes * 60_000};
    console.log((await handler(${JSON.stringify(event)})).statusCode);`;
  const args = ['--input-type=module', '--eval', code, join(built.dir, 'index.mjs')];
  const env = { ...localFunction(built, url).env, NODE_EXTRA_CA_CERTS: caFile };
  const { stdout } = await run(process.execPath, args, { env });
  return Number(stdout.trim().split('\n').at(-1));
}

const stayMute = () => {};
const reset = (socket) => socket.destroy();

test.each([
  ['a new token, on a connection that was forgotten', 10, NEXT, stayMute],
  ['a new token, on a connection that was closed', 1, NEXT, reset],
  ['a token whose copy has expired, on a connection that was forgotten', 300, TOKEN, stayMute],
])('after a freeze it accepts %s', async (_, minutes, token, fate) => {
  expect(await statusAfterFreeze(await startStore(fate), minutes, token)).toBe(200);
});

test('a read a minute after the load uses the same connection', async () => {
  const store = await startStore();
  expect(await statusAfterFreeze(store, 1, NEXT)).toBe(200);
  expect(store.used.size).toBe(1);
});
