import { createServer } from 'node:https';
import { text } from 'node:stream/consumers';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { createAuthority, issueServerCertificate } from '../../../infra/gateway/certificates.ts';
import { closeNow, listenOnLoopback } from '../../../infra/gateway/loopback.ts';
import { httpsTransport } from '../../../shared/cluster/transport.ts';

const READ = { method: 'GET', path: '/read', repeatable: true };
const WRITE = { method: 'POST', path: '/write', body: '{}' };

let server;
let call;
let sockets;
let handled;
/** What the far side does with a request on a connection that it has given up. */
let fates;

beforeEach(async () => {
  [sockets, handled, fates] = [[], [], new Map()];
  const authority = await createAuthority();
  server = createServer(await issueServerCertificate(authority), async (request, response) => {
    const fate = fates.get(request.socket);
    if (fate) return fate(request.socket);
    await text(request);
    handled.push(request.url);
    response.end('{}');
  }).on('secureConnection', (socket) => sockets.push(socket));
  server.keepAliveTimeout = 0;
  const connection = {
    server: `https://${await listenOnLoopback(server)}`,
    options: { ca: authority.cert },
  };
  const transport = httpsTransport(async () => connection);
  call = (request) => transport(request, AbortSignal.timeout(10_000));
  vi.useFakeTimers({ toFake: ['Date'] });
  await Promise.all([READ, READ, READ].map(call));
  handled.length = 0;
});
afterEach(() => {
  vi.useRealTimers();
  return closeNow(server);
});

/** As in a frozen function: the clock moves, but no timer fires and no socket is read. */
function freezeFor(seconds, fate) {
  vi.setSystemTime(Date.now() + seconds * 1000);
  if (fate) for (const socket of sockets) fates.set(socket, fate);
}
const reset = (socket) => socket.destroy();
const stayMute = () => {};

test('writes after a freeze do not go out on connections that were closed during it', async () => {
  freezeFor(6);
  for (const socket of sockets) socket.destroy();
  expect(await Promise.all([WRITE, WRITE].map(call))).toMatchObject([
    { status: 200 },
    { status: 200 },
  ]);
  expect(handled).toEqual(['/write', '/write']);
});

test('a read that finds its connection alive does not vouch for the others', async () => {
  freezeFor(100);
  await call(READ);
  const [alive] = sockets.toSorted((left, right) => right.bytesRead - left.bytesRead);
  for (const socket of sockets) if (socket !== alive) fates.set(socket, reset);
  await Promise.all([WRITE, WRITE].map(call));
  expect(handled).toEqual(['/read', '/write', '/write']);
});

test('a read does not wait on a connection that a firewall has forgotten', async () => {
  freezeFor(240, stayMute);
  expect(await call(READ)).toMatchObject({ status: 200 });
});

test('a read on a connection that was closed is sent again', async () => {
  freezeFor(60, reset);
  expect(await call(READ)).toMatchObject({ status: 200 });
});

test('a write that may have arrived is not sent again', async () => {
  freezeFor(0, reset);
  await expect(call(WRITE)).rejects.toThrow('no answer (ECONNRESET)');
  expect(handled).toEqual([]);
});

test('connections are reused by writes in a row, and by a read a minute later', async () => {
  await call(WRITE);
  await call(WRITE);
  freezeFor(60);
  await call(READ);
  expect(sockets).toHaveLength(3);
});
