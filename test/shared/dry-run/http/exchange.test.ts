import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { exchange, refusalOf } from '../../../../shared/dry-run/http/exchange.ts';
import { HANGS_UP, NEVER_ANSWERS, startSite } from '../../../harness/haproxy.ts';

let [site, listed, unlisted] = [];
const redirect = (location) => (response) => response.writeHead(302, { location }).end();
const status = (code) => (response) => response.writeHead(code).end('private words');

beforeAll(async () => {
  [listed, unlisted] = [await startSite({ '/a': 'there' }), await startSite({ '/a': 'never' })];
  site = await startSite({
    '/a': 'here',
    '/full': 'x'.repeat(1000),
    '/over': 'x'.repeat(1001),
    '/packed': (response) =>
      response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync('x'.repeat(100_000))),
    '/near': redirect('/a'),
    '/far': redirect(`${listed.origin}/a`),
    '/out': redirect(`${unlisted.origin}/a`),
    '/data': redirect('data:,text'),
    '/loop': redirect('/loop'),
    '/403': status(403),
    '/429': status(429),
    '/502': status(502),
    '/silent': NEVER_ANSWERS,
    '/half': (response) => response.writeHead(200).write('half'),
    '/rude': HANGS_UP,
  });
});
afterAll(() => Promise.all([site, listed, unlisted].map((one) => one.close())));

const get = (path, more) =>
  exchange(
    { url: `${site.origin}${path}`, headers: { 'x-key': 'k' } },
    {
      origins: [site.origin, listed.origin],
      maxBytes: 1000,
      timeoutSeconds: 20,
      signal: new AbortController().signal,
      ...more,
    },
  );

const UNLISTED = { fault: 'it redirects to a URL that is not on a listed host' };

test.each([
  ['/a', { text: 'here' }],
  ['/full', { text: 'x'.repeat(1000) }],
  ['/over', { fault: 'its answer is larger than 1000 bytes' }],
  ['/packed', { fault: 'its answer is larger than 1000 bytes' }],
  ['/out', UNLISTED],
  ['/data', UNLISTED],
  ['/loop', { fault: 'it redirects more than 3 times' }],
  ['/403', { fault: 'it answered 403', outage: false }],
  ['/429', { fault: 'it answered 429', outage: true }],
  ['/502', { fault: 'it answered 502', outage: true }],
  ['/rude', { fault: expect.stringMatching(/^it cannot be reached \(\w+\)$/), outage: true }],
])('%s', async (path, answer) => {
  expect(await get(path)).toEqual(answer);
  expect(unlisted.seen).toEqual([]);
});

test.each(['/silent', '/half'])('%s runs into the time limit', async (path) => {
  expect(await get(path, { timeoutSeconds: 0.2 })).toEqual({
    fault: 'it gave no whole answer in 0.2 s',
    outage: true,
  });
});

test("the caller's deadline is no outage of the host", async () => {
  await expect(get('/silent', { signal: AbortSignal.timeout(50) })).rejects.toMatchObject({
    name: 'TimeoutError',
  });
});

test('credentials follow a redirect only within their host', async () => {
  expect([await get('/near'), site.seen.at(-1).headers['x-key']]).toEqual([{ text: 'here' }, 'k']);
  expect(await get('/far')).toEqual({ text: 'there' });
  expect(listed.seen.at(-1).headers).not.toHaveProperty('x-key');
});

test.each([
  ['https://LISTS.example:443/a', undefined],
  ['http://lists.example/a', 'its host is not listed'],
  ['https://lists.example:8443/a', 'its host is not listed'],
  ['https://lists.example.other.example/a', 'its host is not listed'],
  ['https://other.example\\@lists.example/a', 'its host is not listed'],
  ['https://a:b@lists.example/', 'the URL holds a user or a password'],
  ['blob:https://lists.example/a', 'it is not an http or https URL'],
  ['file:///a', 'it is not an http or https URL'],
  ['', 'it is not an http or https URL'],
])('the URL %j: %s', (url, refusal) => {
  expect(refusalOf(url, ['https://lists.example'])?.split(';')[0]).toBe(refusal);
});
