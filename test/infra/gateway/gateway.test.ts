import { X509Certificate } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { Server } from 'node:https';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from 'node:tls';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { issueServerCertificate } from '../../../infra/gateway/certificates.ts';
import { startGateway } from '../../../infra/gateway/gateway.ts';
import { openServingIdentity, writeKeyPair } from '../../../infra/gateway/serving-identity.ts';
import { postJson } from '../../../infra/operate/post.ts';
import { folderWith } from '../../harness/files.ts';

const artifact = `
  import 'node:process';
  let ticks = 0;
  export async function handler(event) {
    if (event.body === 'tick') setInterval(() => ticks++, 5);
    if (event.body === 'exit') process.exit(1);
    if (event.body === 'throw') throw new Error('thrown');
    if (event.body === 'spin') for (;;);
    if (event.body === 'wait') await new Promise((done) => setTimeout(done, 1000));
    const echo = { event: { ...event, body: event.body?.slice(0, 20) }, ticks, pid: process.pid, env: process.env };
    return { statusCode: 200, body: JSON.stringify(echo) };
  }`;
const notices = [];
let stateDir;
let identity;
let gateway;

beforeAll(async () => {
  stateDir = folderWith();
  identity = await openServingIdentity(stateDir, (notice) => notices.push(notice));
  gateway = await startGateway({ identity, onLog() {} });
});
afterAll(() => {
  identity.close();
  return gateway.close();
});

function deploy({ timeoutMs = 30_000, throttle, ...limits } = {}) {
  const dir = folderWith({ 'index.mjs': artifact });
  const route = (name) => ({
    key: `POST /${name}/{caller+}`,
    timeoutMs,
    target: { name, dir, memoryMb: 128, timeoutSeconds: 30, env: {}, ...limits },
  });
  gateway.deploy([route('one'), route('two')], throttle);
}
const post = (body, path = '/one/prod', options = {}) =>
  postJson(`https://${gateway.host}${path}`, body, { ca: identity.authority.cert, ...options });
const echo = async (...args) => JSON.parse((await post(...args)).body);
const statuses = async (calls) => (await Promise.all(calls)).map(({ status }) => status).sort();

test('a connection, used or not, may lie idle for longer than an API server keeps it', async () => {
  const listen = vi.spyOn(Server.prototype, 'listen');
  onTestFinished(() => listen.mockRestore());
  await (await startGateway({ identity, onLog() {} })).close();
  const [{ keepAliveTimeout, headersTimeout, requestTimeout }] = listen.mock.contexts;
  expect(Math.min(keepAliveTimeout, headersTimeout, requestTimeout)).toBeGreaterThan(90_000);
});

test('a request becomes an event of format 2.0', async () => {
  deploy();
  const { event } = await echo('héllo', '/one/prod/token?timeout=10s', {
    headers: { 'X-Twice': ['a', 'b'] },
  });
  expect(event).toMatchObject({
    version: '2.0',
    routeKey: 'POST /one/{caller+}',
    rawPath: '/one/prod/token',
    rawQueryString: 'timeout=10s',
    headers: { 'x-twice': 'a,b' },
    requestContext: { http: { method: 'POST' }, stage: '$default' },
    body: 'héllo',
    isBase64Encoded: false,
  });
  expect((await echo(Buffer.from([255]))).event).toMatchObject({
    body: '/w==',
    isBase64Encoded: true,
  });
  expect(
    await statuses([
      post('', '/one/'),
      post('', '/oneself/prod'),
      post('', '/one/prod', { method: 'PUT' }),
    ]),
  ).toEqual([404, 404, 404]);
});

test('each function and each concurrent call has a process of its own, and inherits nothing', async () => {
  deploy();
  const answers = await Promise.all([echo('wait'), echo('wait'), echo('', '/two/prod')]);
  const pids = answers.map(({ pid }) => pid);
  expect(new Set(pids).size).toBe(3);
  expect(pids).toContain((await echo('')).pid);
  expect(answers[0].env).not.toHaveProperty('HOME');
});

test.each([
  ['exit', 500, {}],
  ['throw', 500, {}],
  ['spin', 503, { timeoutMs: 3000, timeoutSeconds: 4 }],
  ['spin', 500, { timeoutSeconds: 3 }],
])('a function told to %s gives %i, and the next call is served', async (body, status, limits) => {
  deploy(limits);
  expect((await post(body)).status).toBe(status);
  await expect.poll(async () => (await post('')).status).toBe(200);
});

test("Lambda's 6 MiB is measured on the event, where quotes are escaped again", async () => {
  deploy();
  expect((await post('a'.repeat(4_000_000))).status).toBe(200);
  expect(await statuses([post('"'.repeat(4_000_000)), post('a'.repeat(11_000_000))])).toEqual([
    413, 413,
  ]);
});

test('reserved concurrency and throttling refuse what is over', async () => {
  deploy({ reservedConcurrency: 1 });
  expect(await statuses([post('wait'), post('wait')])).toEqual([200, 503]);
  deploy({ throttle: { ratePerSecond: 0.001, burst: 2 } });
  expect(await statuses([post(''), post(''), post('')])).toEqual([200, 200, 429]);
});

function servedSerial() {
  const [host, port] = gateway.host.split(':');
  return new Promise((resolve, reject) => {
    const socket = connect({ host, port, ca: identity.authority.cert }, () => {
      resolve(socket.getPeerX509Certificate().serialNumber);
      socket.end();
    }).on('error', reject);
  });
}
const serialOf = (cert) => new X509Certificate(cert).serialNumber;

test('a replaced certificate is served, a broken one is not, and one near its end is renewed', async () => {
  const replacement = writeKeyPair(
    stateDir,
    'tls',
    await issueServerCertificate(identity.authority),
  );
  await expect.poll(servedSerial).toBe(serialOf(replacement.cert));

  writeFileSync(join(stateDir, 'tls.crt'), 'half a file');
  await expect.poll(() => notices.at(-1)).toContain('keeping the last certificate');
  expect(await servedSerial()).toBe(serialOf(replacement.cert));

  writeKeyPair(stateDir, 'tls', await issueServerCertificate(identity.authority, 1));
  await expect.poll(servedSerial).not.toBe(serialOf(replacement.cert));
  const renewed = new X509Certificate(readFileSync(join(stateDir, 'tls.crt')));
  expect(await servedSerial()).toBe(renewed.serialNumber);
  expect(Date.parse(renewed.validTo) - Date.now()).toBeGreaterThan(80 * 86_400_000);
});

test('a function is frozen between calls', async () => {
  deploy();
  const { pid } = await echo('tick');
  await sleep(500);
  const later = await echo('');
  expect(later.pid).toBe(pid);
  // Left running, it would have ticked about a hundred times.
  expect(later.ticks).toBeLessThan(5);
});
