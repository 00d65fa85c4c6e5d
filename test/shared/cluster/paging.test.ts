import { expect, test } from 'vitest';
import { createClusterClient } from '../../../shared/cluster/client.ts';
import { tokenFollower } from '../../../shared/cluster/continue-token.ts';
import { ConfigMap } from '../../../shared/index.ts';

/** A server whose objects count as having these sizes. */
function serving(sizes) {
  const calls = [];
  async function transport({ path, maxBytes }) {
    const query = new URL(path, 'https://server').searchParams;
    const from = Number(query.get('continue'));
    const cached = query.get('resourceVersion') === '0';
    const page = sizes.slice(from, cached ? undefined : from + Number(query.get('limit')));
    const bytes = page.reduce((sum, size) => sum + size, 0);
    calls.push({ bytes, refused: bytes > maxBytes, objects: page.length });
    if (bytes > maxBytes) return { status: 413, body: '' };
    const end = from + page.length;
    const items = page.map((_, at) => ({ metadata: { name: from + at, managedFields: [] } }));
    const metadata = { continue: end < sizes.length ? String(end) : '' };
    return { status: 200, body: JSON.stringify({ items, metadata }).padEnd(bytes) };
  }
  return { calls, client: createClusterClient(transport, new AbortController().signal) };
}

test.each([false, true])('pages follow the size of their objects (cached: %s)', async (cached) => {
  const small = Array(3000).fill(100);
  const sizes = [...small, ...Array(10).fill(900_000), 9_000_000, ...small];
  const { client, calls } = serving(sizes);
  const names = (await client.list(ConfigMap, { cached })).map(({ metadata }) => metadata.name);
  expect(names).toEqual([...sizes.keys()]);
  const read = calls.filter(({ refused }) => !refused);
  expect(read.filter(({ bytes }) => bytes > 4_000_000)).toMatchObject([{ objects: 1 }]);
  expect(read.at(-2).objects).toBe(500);
  expect(calls.length).toBeLessThan(60);
});

test('a list can leave out objects and managedFields as it goes', async () => {
  const options = { where: ({ metadata }) => metadata.name === 1, withoutManagedFields: true };
  expect(await serving([1, 1, 1]).client.list(ConfigMap, options)).toEqual([
    { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 1 } },
  ]);
});

const tokenAt = (start) => Buffer.from(JSON.stringify({ rv: 7, start })).toString('base64url');

test.each([
  ['an overlong name', `ns/${'<'.repeat(9000)}\0`, `ns/${'<'.repeat(896)}=`],
  ['the last character there is', `ns/a${'\u{10ffff}'.repeat(9000)}\0`, 'ns/b'],
  ['a stray byte', 'ns/a\ufffd\0', 'ns/b'],
  ['a stray first byte', 'ns/\ufffd\0', 'ns0'],
  ['a name whose successor is a dot', 'ns/-\ufffd\0', 'ns/.\0'],
])('a token that cannot be followed steps past %s', (_, start, stepped) => {
  const follow = tokenFollower();
  follow(tokenAt(start));
  expect(follow(tokenAt(start))).toBe(tokenAt(stepped));
});

test('any other token is passed on unopened', () => {
  expect(tokenFollower()('opaque')).toBe('opaque');
});
