import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { createAuthority, issueServerCertificate } from '../../../infra/gateway/certificates.ts';
import { closeNow, listenOnLoopback } from '../../../infra/gateway/loopback.ts';
import { isUnavailable } from '../../../shared/errors/unavailable.ts';
import {
  createRegistryClient,
  isRegistryRefusal,
  readImage,
  registrySignal,
} from '../../../shared/index.ts';
import { digestOf } from '../../harness/registry.ts';

const BASIC = 'Basic dXNlcjp3b3Jk';
const login = async () => BASIC;
const signal = () => registrySignal({ remainingMs: () => 30_000 });
const descriptorOf = (text) => ({ digest: digestOf(text), size: text.length });
const servers = [];
afterEach(() => Promise.all(servers.splice(0).map(closeNow)));

/** `answer` gives `[status, body, headers]`, or nothing to stay silent. */
async function host(answer, tls) {
  const seen = [];
  const server = (tls ? createTlsServer(tls) : createServer()).on(
    'request',
    (request, response) => {
      const { url, headers } = request;
      seen.push({ url, authorization: headers.authorization });
      const [status, body, more] = answer(url, headers.authorization, request) ?? [];
      if (status) response.writeHead(status, more).end(body);
    },
  );
  servers.push(server);
  const name = await listenOnLoopback(server);
  return { name, seen, image: { registry: name, repository: 'acme/web', tag: 'v1' } };
}

const clientOf = ({ name }, settings) =>
  createRegistryClient({ registries: [`${name}/acme`], hosts: [{ host: name, ...settings }] });

/** How a call ended, with the registry's name as `R`. */
function outcomeOf(call, { name }) {
  const kindOf = (error) =>
    (isUnavailable(error) && 'unavailable') || (isRegistryRefusal(error) && 'refused');
  return call.then(
    (value) => (value === undefined ? 'absent' : 'found'),
    (error) => `${kindOf(error)}: ${error.message.replaceAll(name, 'R')}`,
  );
}
const manifestFrom = (registry, settings) =>
  outcomeOf(clientOf(registry, settings).manifest(registry.image, signal()), registry);

test.each([
  [200, '{}', 'found'],
  [404, '', 'absent'],
  [401, '', 'refused: R denies access to acme/web (401)'],
  [403, '', 'refused: R denies access to acme/web (403)'],
  [400, '', 'refused: R/acme/web answered 400'],
  [200, '<html>', 'refused: R/acme/web sent a manifest that is not JSON'],
  [429, '', 'unavailable: the registry R is throttling requests; try again'],
  [503, '', 'unavailable: the registry R answered 503; try again'],
])('%i %s is %s', async (status, body, outcome) => {
  expect(await manifestFrom(await host(() => [status, body]))).toContain(outcome);
});

test('a registry that is silent or gone is named', async () => {
  const registry = await host(() => undefined);
  const call = clientOf(registry).digestOf(
    registry.image,
    registrySignal({ remainingMs: () => 50 }),
  );
  expect(await outcomeOf(call, registry)).toBe(
    'unavailable: the registry R did not answer in time; try again',
  );
  await closeNow(servers.pop());
  expect(await manifestFrom(registry)).toBe(
    'unavailable: the registry R cannot be reached (ECONNREFUSED); try again',
  );
});

test('a connection that was closed while it lay idle is replaced', async () => {
  const used = new Set();
  const registry = await host((_url, _authorization, { socket }) => {
    if (used.has(socket)) return void socket.destroy();
    used.add(socket);
    return [200, '{}'];
  });
  const client = clientOf(registry);
  await client.manifest(registry.image, signal());
  expect(await outcomeOf(client.manifest(registry.image, signal()), registry)).toBe('found');
  expect(registry.seen).toHaveLength(3);
});

test('a connection that lay idle until a firewall forgot it is not waited on', async () => {
  const used = new Set();
  const registry = await host((_url, _authorization, { socket }) => {
    if (used.has(socket)) return undefined;
    used.add(socket);
    return [200, '{}'];
  });
  const client = clientOf(registry);
  await client.manifest(registry.image, signal());
  const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 240_000);
  onTestFinished(() => clock.mockRestore());
  expect(await outcomeOf(client.manifest(registry.image, signal()), registry)).toBe('found');
  expect(registry.seen).toHaveLength(2);
});

test('only what was named is contacted, and only by a well-formed name', async () => {
  const registry = await host(() => [200, '{}']);
  for (const change of [
    { repository: 'acme-old/web' },
    { repository: 'acme/../x' },
    { tag: 'a?b' },
  ]) {
    const call = clientOf(registry).manifest({ ...registry.image, ...change }, signal());
    expect(await outcomeOf(call, registry)).toMatch(/^refused/);
  }
  expect(registry.seen).toEqual([]);
});

test('content is held to its digest and its size', async () => {
  const registry = await host((url) => [200, url.endsWith('v1') ? ' '.repeat(5_000_000) : '{ }']);
  const { image } = registry;
  const client = clientOf(registry);
  const blob = (descriptor) => outcomeOf(client.blob(image, descriptor, signal()), registry);
  expect(await blob(descriptorOf('{ }'))).toBe('found');
  expect(await blob(descriptorOf('[ ]'))).toContain('has another digest');
  expect(await blob({ ...descriptorOf('{ }'), size: 2 })).toContain('more than the 2 bytes');
  expect(await blob({ ...descriptorOf('{ }'), size: 2 ** 25 })).toContain('is over 16777216 bytes');
  const pinned = client.manifest({ ...image, digest: digestOf('{}') }, signal());
  expect(await outcomeOf(pinned, registry)).toContain('has another digest');
  expect(await manifestFrom(registry)).toContain('more than the 4194304 bytes');
});

test('an image is read through its index, and a tag resolved without the header', async () => {
  const config = '{"config":{"User":"65532"}}';
  const manifest = JSON.stringify({ config: descriptorOf(config) });
  const entry = (text, architecture) => ({
    ...descriptorOf(text),
    platform: { os: 'linux', architecture },
  });
  const index = JSON.stringify({ manifests: [entry('{}', 'arm64'), entry(manifest, 'amd64')] });
  const registry = await host((url) => [
    200,
    [config, manifest].find((text) => url.endsWith(digestOf(text))) ?? index,
  ]);
  const client = clientOf(registry);
  expect(await client.digestOf(registry.image, signal())).toBe(digestOf(index));
  expect(await readImage(client, registry.image, { signal: signal() })).toMatchObject({
    digest: digestOf(index),
    manifest: { digest: digestOf(manifest) },
    config: { config: { User: '65532' } },
  });
});

test("TLS is checked, against a registry's own authority if it has one", async () => {
  const [authority, other] = await Promise.all([createAuthority(), createAuthority()]);
  const registry = await host(() => [200, '{}'], await issueServerCertificate(authority));
  expect(await manifestFrom(registry, { certificateAuthority: authority.cert })).toBe('found');
  expect(await manifestFrom(registry, { certificateAuthority: other.cert })).toContain(
    'cannot be reached',
  );
});

describe('credentials', () => {
  const challenge = (realm) => [
    401,
    '',
    {
      'www-authenticate': `Bearer realm="http://${realm}/token",service="s",scope="repository:x:push"`,
    },
  ];
  async function withTokens(answer = (_, given) => (given ? [200, '{"token":"t"}'] : [403])) {
    const tokens = await host(answer);
    const registry = await host((_, given) =>
      given === 'Bearer t' ? [200, '{}'] : challenge(tokens.name),
    );
    return { tokens, registry };
  }

  test('one token serves a repository, and can only pull', async () => {
    const { tokens, registry } = await withTokens(() => [200, '{"access_token":"t"}']);
    const [client, once] = [clientOf(registry), signal()];
    await Promise.all([1, 2, 3].map(() => client.manifest(registry.image, once)));
    await client.manifest(registry.image, signal());
    expect(tokens.seen).toEqual([{ url: '/token?service=s&scope=repository%3Aacme%2Fweb%3Apull' }]);
  });

  test('a token that has stopped working is replaced', async () => {
    let valid = 'a';
    const registry = await host((url, given) => {
      if (url.startsWith('/token')) return given === BASIC ? [200, `{"token":"${valid}"}`] : [401];
      return given === `Bearer ${valid}` ? [200, '{}'] : challenge(registry.name);
    });
    const client = clientOf(registry, { login });
    await client.manifest(registry.image, signal());
    valid = 'b';
    expect(await outcomeOf(client.manifest(registry.image, signal()), registry)).toBe('found');
  });

  test('go to another token host only if it is named for them', async () => {
    const { tokens, registry } = await withTokens();
    expect(await manifestFrom(registry, { login })).toContain(
      `(403; ${tokens.name} is not its tokenHost, so it got no credentials)`,
    );
    expect(await manifestFrom(registry, { login, tokenHost: tokens.name })).toBe('found');
    expect(tokens.seen.map(({ authorization }) => authorization)).toEqual([undefined, BASIC]);
  });

  test('that are rejected are an outage, and no fault of the image', async () => {
    const rejected =
      'unavailable: the registry R rejects the credentials that are configured for it';
    const { tokens, registry } = await withTokens(() => [401]);
    expect(await manifestFrom(registry, { login, tokenHost: tokens.name })).toBe(rejected);
    const basic = await host(() => [401, '', { 'www-authenticate': 'Basic realm="r"' }]);
    expect(await manifestFrom(basic, { login })).toBe(rejected);
  });

  test('that are good, but not for one repository, rule the image out', async () => {
    const denied = 'refused: R denies access to acme/web (401)';
    const { tokens, registry } = await withTokens((url, given) =>
      given === BASIC && !url.includes('scope') ? [200, '{"token":"none"}'] : [401],
    );
    expect(await manifestFrom(registry, { login, tokenHost: tokens.name })).toContain(denied);
    const asked = [401, '', { 'www-authenticate': 'Basic realm="r"' }];
    const basic = await host((url, given) => (url === '/v2/' && given === BASIC ? [200] : asked));
    expect(await manifestFrom(basic, { login })).toContain(denied);
    const open = await host((url) => (url === '/v2/' ? [200] : asked));
    expect(await manifestFrom(open, { login })).toContain('rejects the credentials');
  });

  test('never follow a redirect, nor answer a challenge from where it leads', async () => {
    const elsewhere = await host((url) =>
      url === '/open' ? [200, '{}'] : challenge(elsewhere.name),
    );
    let path = '/open';
    const registry = await host((_, given) =>
      given === BASIC
        ? [307, '', { location: `http://${elsewhere.name}${path}` }]
        : [401, '', { 'www-authenticate': 'Basic realm="r"' }],
    );
    expect(await manifestFrom(registry, { login })).toBe('found');
    path = '/closed';
    expect(await manifestFrom(registry, { login, tokenHost: elsewhere.name })).toContain(
      'denies access',
    );
    expect(elsewhere.seen).toEqual([{ url: '/open' }, { url: '/closed' }]);
  });
});

test('redirects are counted, and each is checked before it is followed', async () => {
  const loop = await host(() => [302, '', { location: '/again' }]);
  expect(await manifestFrom(loop)).toBe('refused: R redirects more than 5 times');
  const odd = await host(() => [302, '', { location: `ftp://${odd.name}/blob` }]);
  expect(await manifestFrom(odd)).toBe('refused: R leads to R, which is not HTTPS');
});
