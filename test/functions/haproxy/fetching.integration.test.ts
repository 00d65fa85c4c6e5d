import { afterEach, beforeEach, expect, test } from 'vitest';
import haproxyConfig from '../../../functions/haproxy/config.ts';
import haproxyResources from '../../../functions/haproxy/resources.ts';
import { testPolicy } from '../../../shared/testing/index.ts';
import {
  clusterOf,
  endpointSlice,
  fetchingConfig,
  HANGS_UP,
  ingress,
  service,
  startSite,
  tlsSecret,
} from '../../harness/haproxy.ts';
import { describeWith } from '../../harness/parts.ts';

describeWith(['haproxy'], 'templates that fetch', () => {
  let site;
  beforeEach(async () => {
    site = await startSite({
      '/good': '10.1.0.0/16\n',
      '/bad': 'private-words',
      '/down': HANGS_UP,
    });
  });
  afterEach(() => site.close());

  const policyOf = (policy, objects) =>
    testPolicy(policy, {
      params: { http: { hosts: [site.origin], timeoutSeconds: 20 } },
      timeoutSeconds: 30,
      allowFailure: true,
      cluster: clusterOf([service('web'), endpointSlice('web'), ...objects]),
    });
  const guard = (...objects) => policyOf(haproxyResources, [...objects, fetchingConfig()]);
  const listing = (name, path, namespace) =>
    ingress(name, { namespace, notes: { 'allow-from': `${site.origin}${path}` } });
  const withFile = (template, edit = () => {}) =>
    fetchingConfig((spec) => {
      spec.files.own = { template: template.replaceAll('SITE', site.origin) };
      edit(spec);
    });

  test('HAProxy judges the text, and neither it nor the path is shown', async () => {
    expect(await guard().create(listing('a', '/good'))).toMatchObject({ verdict: 'allow' });
    const { messages } = await guard().create(listing('a', '/bad'));
    expect(messages).toEqual([expect.stringMatching(/^phase semantic: .*src \[redacted\]/s)]);
    expect(messages[0]).not.toContain('private-words');
    expect((await guard().create(listing('a', '/absent?token=abcd'))).messages).toEqual([
      `phase render: cannot fetch from ${site.origin} for Ingress default/a: it answered 404`,
    ]);
  });

  test('a host that is not listed is never contacted', async ({ onTestFinished }) => {
    const other = await startSite({ '/good': '10.0.0.1' });
    onTestFinished(other.close);
    const stray = ingress('a', { notes: { 'allow-from': `${other.origin}/good` } });
    expect((await guard().create(stray)).messages).toEqual([
      expect.stringContaining(`its host is not listed; use ${site.origin}, or have the operator`),
    ]);
    expect(other.seen).toEqual([]);
  });

  test("a tenant's dead URL is a 503 for that object, which can go, and blocks nobody", async () => {
    const dead = listing('a', '/down', 'tenant');
    const unjudged = { allowed: false, violations: [], failure: { code: 503 } };
    expect(await guard().create(dead)).toMatchObject(unjudged);
    expect(await guard(dead).update(dead, dead)).toMatchObject(unjudged);
    expect((await guard(dead, listing('b', '/down', 'tenant')).delete(dead)).verdict).toBe('allow');
    expect(await guard(dead).create(listing('b', '/good'))).toMatchObject({
      verdict: 'allow',
      warnings: [
        'the configuration cannot be rendered at present because of an object in another namespace, which this check left out',
      ],
    });
    const unloadable = ingress('b', { notes: { balance: 'fastest' } });
    expect((await guard(dead).create(unloadable)).verdict).toBe('deny');
  });

  test('each URL is asked for once, however often a broken state is rendered', async () => {
    const stored = ['/bad', '/absent', '/good'].map((path, at) => listing('a', path, `t${at}`));
    expect((await guard(...stored).create(ingress('b'))).verdict).toBe('allow');
    expect(site.seen.map(({ url }) => url).sort()).toEqual(['/absent', '/bad', '/good']);
  });

  test("one namespace cannot use up the others' URLs, and all together have a limit", async () => {
    const many = (count, namespaceOf) =>
      Array.from({ length: count }, (_, at) => listing(`a${at}`, `/good?${at}`, namespaceOf(at)));
    const greedy = guard(...many(150, () => 'a'));
    expect((await greedy.create(listing('z', '/good', 'z'))).verdict).toBe('allow');
    expect(site.seen).toHaveLength(11);
    expect((await greedy.create(listing('z', '/good', 'a'))).messages).toEqual([
      expect.stringContaining('the objects in a may fetch only 10 URLs'),
    ]);
    const full = guard(...many(100, (at) => `t${at}`));
    expect((await full.create(listing('z', '/good', 'z'))).messages).toEqual([
      expect.stringContaining('all objects together may fetch only 100 URLs'),
    ]);
  });

  test('a text that grows after admission is not rendered for everyone', async () => {
    site.routes['/grown'] = '10.0.0.1 '.repeat(100_000);
    const grown = listing('a', '/grown', 'tenant');
    expect((await guard().create(grown)).messages).toEqual([
      expect.stringContaining('the objects in tenant may fetch only 131072 bytes'),
    ]);
    expect((await guard(grown).create(listing('b', '/good'))).verdict).toBe('allow');
  });

  test('a text counts at each use, and text that turns bad blocks no edit of the config', async () => {
    site.routes['/long'] = '#'.repeat(100_000);
    const twice = withFile(`{% for one in resources.ingresses %}{% for n in (1..2) %}
      {{ "SITE/long" | http_fetch: for: one }}{% endfor %}{% endfor %}`);
    expect((await policyOf(haproxyResources, [twice]).create(ingress('a'))).messages).toEqual([
      expect.stringContaining('may fetch only 131072 bytes'),
    ]);
    const policy = policyOf(haproxyConfig, [listing('a', '/bad', 'tenant'), ingress('b')]);
    expect(await policy.update(fetchingConfig(), withFile(''))).toMatchObject({
      verdict: 'allow',
      warnings: [expect.stringContaining('Ingress tenant/a cannot be served, as before')],
    });
  });

  test('a URL that `fail` refuses gets no credential, also while other texts are awaited', async () => {
    const config = withFile(`{% for one in resources.ingresses %}
      {%- assign url = one.metadata.annotations.url -%}
      {%- unless url contains "/good" %}{% fail "not that one" %}{% endunless -%}
      {%- assign text = url | http_fetch: for: one, bearer: "token" -%}
      {%- if text == "" %}{% fail "it is empty" %}{% endif %}{% endfor %}`);
    function pointing(name, path) {
      const one = ingress(name);
      return { ...one, metadata: { ...one.metadata, annotations: { url: site.origin + path } } };
    }
    const stored = ['a', 'b', 'c', 'd'].map((name) => pointing(name, `/good?${name}`));
    const policy = policyOf(haproxyResources, [config, ...stored]);
    expect((await policy.create(pointing('y', '/good?y'))).verdict).toBe('allow');
    expect((await policy.create(pointing('z', '/bad'))).messages).toEqual([
      'phase render: not that one',
    ]);
    expect(site.seen.map(({ url }) => url)).not.toContain('/bad');
  });

  test("the config's own host, when down, is a 503 for every change", async () => {
    const config = withFile('{{ "SITE/down" | http_fetch }}');
    expect(await policyOf(haproxyResources, [config]).create(ingress('a'))).toMatchObject({
      violations: [],
      failure: {
        code: 503,
        message: expect.stringContaining(`cannot fetch from ${site.origin}: `),
      },
    });
    const { violations } = await policyOf(haproxyConfig, []).create(config);
    expect(violations).toMatchObject([{ code: 503 }]);
  });

  test('a URL from an object has to name it', async () => {
    const config = withFile(
      '{% for one in resources.ingresses %}{{ one.metadata.annotations.url | http_fetch }}{% endfor %}',
    );
    const sample = ingress('a');
    sample.metadata.annotations = { url: `${site.origin}/good` };
    expect((await policyOf(haproxyResources, [config]).create(sample)).messages).toEqual([
      expect.stringContaining('name the object that chose it'),
    ]);
    expect(site.seen).toEqual([]);
  });

  test('credentials are sent, and a fetched text can lead to one further fetch', async () => {
    site.routes['/token'] = 'fetched-token\n';
    const config = withFile(`
      {%- assign key = resources.secrets[0].data["tls.key"] | base64_decode -%}
      {%- assign token = "SITE/token" | http_fetch: username: "me", password: key -%}
      {%- if token != "" %}{{ "SITE/good" | http_fetch: bearer: token, header: "X-Team: edge" }}{% endif %}`);
    const secret = tlsSecret('login', { cert: 'none', key: 'pass-word\n' });
    const policy = policyOf(haproxyResources, [config, secret]);
    expect((await policy.create(ingress('a'))).verdict).toBe('allow');
    expect(site.seen.map(({ headers }) => headers)).toMatchObject([
      { authorization: `Basic ${btoa('me:pass-word')}` },
      { authorization: 'Bearer fetched-token', 'x-team': 'edge' },
    ]);
  });

  test.each([
    ['{{ "SITE/good" | http_fetch: bearer: "a\\nb" }}', 'must be one line of ASCII'],
    ['{{ "SITE/good" | http_fetch: retries: 2 }}', 'http_fetch takes only for, bearer,'],
    [
      '{% for n in (1..3) %}{% assign t = "SITE/good" | http_fetch: bearer: n %}{% if t == "" %}{% break %}{% endif %}{% endfor %}',
      'a fetch needs too many others before it',
    ],
  ])('%s is refused', async (template, reason) => {
    const { messages } = await policyOf(haproxyConfig, []).create(withFile(template));
    expect(messages[0]).toContain(reason);
  });

  test('tests take their texts from fixtures, and contact nothing', async () => {
    const url = `${site.origin}/list`;
    const tested = (httpResources) =>
      fetchingConfig((spec) => {
        spec.validationTests._global.httpResources = httpResources;
        spec.validationTests.listed = {
          fixtures: { ingresses: [listing('a', '/list')] },
          assertions: [{ type: 'haproxy_valid' }, { type: 'contains', pattern: 'src 10.9.9.9 }' }],
        };
      });
    const policy = policyOf(haproxyConfig, []);
    expect((await policy.create(tested([{ url, content: '10.9.9.9' }]))).verdict).toBe('allow');
    expect((await policy.create(tested([]))).messages).toEqual([
      expect.stringContaining('no fixture has this URL; add it to httpResources'),
    ]);
    expect(site.seen).toEqual([]);
  });

  test("a tenant's dead URL does not block a new config, but one that drops an object is denied", async () => {
    const policy = policyOf(haproxyConfig, [listing('a', '/down', 'tenant'), ingress('b')]);
    expect(await policy.update(fetchingConfig(), withFile(''))).toMatchObject({
      verdict: 'allow',
      warnings: ['Ingress tenant/a cannot be served, as before; this check left that out'],
    });
    const harsh = withFile(
      '{% for one in resources.ingresses %}{% reject one, "no" %}{% endfor %}',
    );
    expect((await policy.update(fetchingConfig(), harsh)).messages[0]).toBe('phase render: no');
  });
});
