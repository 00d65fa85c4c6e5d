import { afterAll, afterEach, beforeAll, beforeEach, expect, test } from 'vitest';
import { TemplateConfig } from '../../functions/haproxy/api/template-config.ts';
import { Ingress, Secret } from '../../shared/index.ts';
import { describeTypes } from '../functions/haproxy/fields/describe-types.ts';
import { folderWith } from '../harness/files.ts';
import { fetchingConfig, ingress, NEVER_ANSWERS, service, startSite } from '../harness/haproxy.ts';
import { exampleFunctions, startHaproxyCluster } from '../harness/haproxy-cluster.ts';
import { describeWith } from '../harness/parts.ts';
import { gatehouse } from '../harness/processes.ts';
import { serve } from '../harness/webhooks.ts';

const ROUTE = { apiVersion: 'example.com/v1', kind: 'Route', plural: 'routes' };
const object = (properties, more) => ({ type: 'object', properties, ...more });
const ROUTE_SPEC = object({
  host: { type: 'string' },
  extra: object(undefined, { 'x-kubernetes-preserve-unknown-fields': true }),
});
const ROUTE_DEFINITION = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'routes.example.com' },
  spec: {
    group: 'example.com',
    scope: 'Namespaced',
    names: { kind: 'Route', plural: 'routes' },
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        schema: { openAPIV3Schema: object({ spec: ROUTE_SPEC }) },
      },
    ],
  },
};

describeWith(['kubernetes', 'haproxy'], 'HAProxy with hosts, validators and listed paths', () => {
  let [cluster, stack, site] = [];

  beforeAll(async () => {
    cluster = await startHaproxyCluster();
    await cluster.apply([ROUTE_DEFINITION]);
    site = await startSite({
      '/lint'(response, body) {
        const found = (word) => (body.includes(word) ? [{ message: `has ${word}` }] : []);
        response.end(JSON.stringify({ errors: found('reserved'), warnings: found('leastconn') }));
      },
    });
    const config = exampleFunctions({
      resources: [
        { apiVersion: 'networking.k8s.io/v1', kind: 'Ingress', plural: 'ingresses' },
        { apiVersion: 'v1', kind: 'Service', plural: 'services' },
        { apiVersion: 'discovery.k8s.io/v1', kind: 'EndpointSlice', plural: 'endpointslices' },
        { apiVersion: 'v1', kind: 'Secret', plural: 'secrets' },
        ROUTE,
      ],
      http: { hosts: [site.origin] },
      validators: [{ name: 'lint', url: `${site.origin}/lint`, timeoutSeconds: 8 }],
      sandbox: { paths: ['/var/lib/edge', '/run/edge/*'], variables: { LIMIT: 100 } },
    });
    stack = await serve(config, { cluster });
    await cluster.force(service('web'));
  });
  afterAll(async () => {
    await stack?.close();
    await Promise.all([cluster?.stop(), site?.close()]);
  });
  beforeEach(() => cluster.force(fetchingConfig()));
  afterEach(async () => cluster.remove(...(await cluster.client.list(Ingress))));

  const apply = (input) =>
    cluster.kubectl(['apply', '--server-side', '--field-manager=tests', '-f', '-'], { input });
  const listing = (name, path) =>
    ingress(name, { notes: { 'allow-from': `${site.origin}${path}` } });
  const annotated = (annotations, sample = ingress('a')) => ({
    ...sample,
    metadata: { ...sample.metadata, annotations },
  });
  const conditionOf = async (name = 'haproxy') =>
    (await cluster.client.get(TemplateConfig, { namespace: 'haproxy', name })).status.conditions[0];

  /** The published haproxy.cfg after a pass, with how the pass ended. */
  async function publish() {
    const failure = await stack.runJob('haproxy-publish').then(
      () => undefined,
      ({ message }) => message,
    );
    const { data } = await cluster.client.get(Secret, {
      namespace: 'haproxy',
      name: 'haproxy-output',
    });
    return { failure, text: atob(data['haproxy.cfg']), reason: (await conditionOf()).reason };
  }

  test("the table of built-in fields is the server's", async ({ skip }) => {
    const { body } = await cluster.transport(
      { method: 'GET', path: '/version' },
      AbortSignal.timeout(60_000),
    );
    if (JSON.parse(body).minor !== '34') skip('the table is that of Kubernetes 1.34');
    await expect(await describeTypes(cluster)).toMatchFileSnapshot(
      '../../functions/haproxy/fields/built-in-types.ts',
    );
  });

  test('a config is told of fields that a built-in or a custom kind lacks', async () => {
    const { code, stderr } = await apply(
      fetchingConfig((spec) => {
        spec.watchedResources.routes = { apiVersion: ROUTE.apiVersion, resources: ROUTE.plural };
        spec.files.a = {
          template: `{% for r in resources.routes %}{{ r.metadata.name }}{{ r.spec.extra.any }}
            {{ r.spec.hots }}{% endfor %}{{ resources.services[0].spec.portz }}`,
        };
      }),
    );
    expect([code, ...stderr.trim().split('\n')]).toEqual([
      0,
      expect.stringContaining('Warning: a:2: Route.spec has no field "hots"; it has extra, host'),
      expect.stringContaining('Warning: a:2: Service.spec has no field "portz"; it has ports, '),
    ]);
  });

  test('listed lines are admitted, and published as they were written', async () => {
    const lines = 'chroot /var/lib/edge\n  stats socket /run/edge/a.sock\n  maxconn "$LIMIT"';
    const having = (text) =>
      fetchingConfig(({ haproxyConfig }) => {
        haproxyConfig.template = haproxyConfig.template.replace(
          'global',
          () => `global\n  ${text}`,
        );
      });
    expect((await cluster.write(having('pidfile /run/other.pid'))).message).toContain(
      'have the operator list it in params.sandbox.paths',
    );
    expect(await apply(having(lines))).toMatchObject({ code: 0, stderr: '' });
    expect(await publish()).toEqual({ text: expect.stringContaining(lines), reason: 'Published' });
  });

  test("a validator's warning reaches kubectl with an allow and with a denial", async () => {
    const notes = { balance: 'leastconn' };
    const warned = expect.stringContaining('Warning: phase lint: has leastconn');
    const denied = await apply(ingress('reserved', { notes }));
    expect(denied).toMatchObject({ code: 1, stderr: warned });
    expect(denied.stderr).toContain('denied the request: phase lint: has reserved');
    expect(await apply(ingress('a', { notes }))).toMatchObject({ code: 0, stderr: warned });
  });

  test("a tenant's host that falls silent blocks nobody, and its last text is kept", async () => {
    site.routes['/list'] = '10.77.0.0/16';
    expect(await cluster.write(listing('a', '/list?key=query-token'))).toEqual({ code: 201 });
    const rule = 'deny unless { src 10.77.0.0/16 }';
    expect(await publish()).toEqual({ text: expect.stringContaining(rule), reason: 'Published' });

    site.routes['/list'] = NEVER_ANSWERS;
    expect(await cluster.write(listing('b', '/list?other'))).toEqual({
      code: 503,
      message: expect.stringContaining('for Ingress default/b: it gave no whole answer in 2 s'),
    });
    expect(await cluster.write(ingress('c'))).toEqual({ code: 201 });
    const during = await publish();
    expect(during).toMatchObject({
      text: expect.stringContaining(rule),
      reason: 'HostUnreachable',
    });
    expect(during.text).toContain('backend default_c_');
  });

  test('text that turns bad takes out only its own object, and reaches no log', async () => {
    site.routes['/list'] = 'fetched-words';
    await cluster.force(listing('a', '/list?key=query-token'), ingress('b'));
    const { failure, text, reason } = await publish();
    expect(failure).toMatch(/the rest was published: phase semantic.*repair Ingress default\/a/s);
    expect([text.match(/^backend default_\w/gm), reason]).toEqual([
      ['backend default_b'],
      'ObjectsLeftOut',
    ]);
    expect(stack.logs.join()).toContain('phase semantic');
    expect(stack.logs.join()).not.toMatch(/fetched-words|query-token|10\.77\./);
  });

  test("a config's own host that is down is a 503, and no verdict in check", async () => {
    site.routes['/own'] = (response) => response.writeHead(502).end();
    const config = fetchingConfig((spec) => {
      spec.files.own = { template: `{{ "${site.origin}/own" | http_fetch }}` };
    });
    const said = expect.stringContaining(`cannot fetch from ${site.origin}: it answered 502`);
    expect(await cluster.write(config)).toEqual({ code: 503, message: said });
    const folder = folderWith({ 'config.json': JSON.stringify(config) });
    const flags = ['--config', stack.file, '--kubeconfig', cluster.kubeconfig];
    expect(await gatehouse(['check', folder, ...flags])).toMatchObject({ code: 2, stderr: said });
  });

  test('the example warns of foreign annotations, and denies those that restrict access', async () => {
    expect(await apply(annotated({ 'haproxy.org/load-balance': 'first' }))).toMatchObject({
      code: 0,
      stderr: expect.stringContaining(
        'haproxy.org/load-balance: is not implemented, and has no effect',
      ),
    });
    expect(await cluster.write(annotated({ 'haproxy.org/auth-type': 'basic-auth' }))).toEqual({
      code: 403,
      message: expect.stringContaining(
        'haproxy.org/auth-type is not implemented, so access would not be',
      ),
    });
  });

  test('one that was stored with such an annotation is not published, and the rest is', async () => {
    await cluster.force(annotated({ 'haproxy.org/auth-type': 'basic-auth' }), ingress('b'));
    const { text, reason } = await publish();
    expect([text.match(/^backend default_\w/gm), reason]).toEqual([
      ['backend default_b'],
      'ObjectsLeftOut',
    ]);
  });

  test('the status says what to repair, without rendered text, and then recovers', async () => {
    await cluster.force(ingress('a', { notes: { balance: 'fastest' } }));
    await publish();
    expect(await conditionOf()).toMatchObject({
      type: 'Published',
      status: 'False',
      reason: 'Refused',
      message: "repair Ingress default/a; the job's log says why",
    });
    await cluster.force(ingress('a'));
    await publish();
    const read = () =>
      cluster.client.get(TemplateConfig, { namespace: 'haproxy', name: 'haproxy' });
    const stored = await read();
    expect(stored.status.conditions).toMatchObject([
      { status: 'True', observedGeneration: stored.metadata.generation },
    ]);
    await publish();
    expect(await read()).toEqual(stored);
    const { stdout } = await cluster.kubectl(['get', 'htplcfg', '-n', 'haproxy']);
    expect(stdout).toMatch(/PUBLISHED +REASON.*\nhaproxy +True +Published/);
  });

  test('reviews are counted by kind', async () => {
    await cluster.write(ingress('a'));
    await cluster.write(service('other'));
    const kinds = () =>
      stack.logs
        .filter((line) => line.includes('["deployment","function","kind"]'))
        .map((line) => JSON.parse(line).kind);
    await expect.poll(kinds).toEqual(expect.arrayContaining(['Ingress', 'Service']));
  });

  test('a config of another name draws a warning, and is marked as ignored', async () => {
    const other = fetchingConfig();
    other.metadata.name = 'haproxy-config';
    expect(await apply(other)).toMatchObject({
      code: 0,
      stderr: expect.stringContaining(
        'neither checks nor publishes this config, but only haproxy/haproxy',
      ),
    });
    await publish();
    expect(await conditionOf('haproxy-config')).toMatchObject({
      status: 'False',
      reason: 'Ignored',
    });
  });
});
