import { expect, test } from 'vitest';
import { guardedLookup, objectionTo } from '../../../shared/registry/addresses.ts';

const REMOTE = new URL('https://registry.example');
const LOCAL = new URL('http://127.0.0.1:5000');
const RESERVED = 'is a link-local or reserved address';

// Nothing here opens a connection: these are the decisions that come before one.
test.each([
  ['https://cdn.example/blob', REMOTE, undefined],
  ['https://10.1.2.3/blob', REMOTE, undefined],
  ['http://localhost:5001/token', LOCAL, undefined],
  ['http://cdn.example/blob', REMOTE, 'is not HTTPS'],
  ['http://cdn.example/blob', LOCAL, 'is not HTTPS'],
  ['http://localhost.example/', LOCAL, 'is not HTTPS'],
  ['file:///etc/hosts', LOCAL, 'is not HTTPS'],
  ['https://user:word@cdn.example/', REMOTE, 'holds a password'],
  ['http://127.0.0.1:9001/', REMOTE, 'is on loopback'],
  ['https://[::ffff:127.0.0.1]/', REMOTE, 'is on loopback'],
  ['https://localhost/', REMOTE, 'is on loopback'],
  ['https://169.254.0.7/', LOCAL, RESERVED],
  ['https://0xa9fe0007/', REMOTE, RESERVED],
  ['https://[::ffff:169.254.0.7]/', REMOTE, RESERVED],
  ['https://[64:ff9b::a9fe:7]/', REMOTE, RESERVED],
  ['https://[fe80::7]/', REMOTE, RESERVED],
  ['https://[fd00:ec2::7]/', REMOTE, RESERVED],
  ['https://0.0.0.0/', REMOTE, RESERVED],
])('%s, named by %s: %s', (url, registry, objection) => {
  expect(objectionTo(new URL(url), registry)).toBe(objection);
});

function resolving(hostname, addresses, options = { all: true }) {
  const found = addresses.map((address) => ({ address, family: address.includes(':') ? 6 : 4 }));
  const lookup = guardedLookup((_name, _options, done) => done(null, found));
  return new Promise((resolve) =>
    lookup(hostname, options, (error, all) => resolve(error?.message ?? all)),
  );
}

test.each([
  ['cdn.example', ['169.254.0.7']],
  ['cdn.example', ['192.0.2.1', 'fe80::7%eth0']],
  ['cdn.example', ['127.0.0.1']],
  ['localhost', ['192.0.2.1']],
])('%s must not resolve to %j', async (hostname, addresses) => {
  expect(await resolving(hostname, addresses)).toBe(
    `${hostname} resolves to a link-local, loopback or reserved address`,
  );
});

test('other addresses are handed on, in the form that was asked for', async () => {
  expect(await resolving('cdn.example', ['192.0.2.1'])).toEqual([
    { address: '192.0.2.1', family: 4 },
  ]);
  expect(await resolving('localhost', ['::1'], {})).toBe('::1');
});
