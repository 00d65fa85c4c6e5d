import { createServer, request as plainRequest } from 'node:http';
import { request as secureRequest } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { closeNow, listenOnLoopback } from '../../infra/gateway/loopback.ts';
import { Secret } from '../../shared/index.ts';
import { folderWith } from '../harness/files.ts';
import {
  endpointSlice,
  exampleConfig,
  ingress,
  newCertificate,
  service,
  tlsSecret,
} from '../harness/haproxy.ts';
import { exampleFunctions, startHaproxyCluster } from '../harness/haproxy-cluster.ts';
import { describeWith, programPath } from '../harness/parts.ts';
import { freePort } from '../harness/ports.ts';
import { start } from '../harness/processes.ts';
import { serve } from '../harness/webhooks.ts';

const OUTPUT = { namespace: 'haproxy', name: 'haproxy-output' };
const MESSAGE = `Back at "noon", it's $HOME # 100%[src]\n  http-request deny\\`;

describeWith(['kubernetes', 'haproxy'], 'an HAProxy on the published output', () => {
  const backends = ['web', 'cart'].map((name) => ({
    name,
    server: createServer((_, answer) => answer.end(name)),
  }));
  let [cluster, stack, haproxy, ports, certificate, config] = [];
  const published = () => cluster.client.get(Secret, OUTPUT);

  function get(host, path, { secure } = {}) {
    const options = { host: '127.0.0.1', path, headers: { host }, agent: false };
    const tls = { port: ports.https, servername: host, rejectUnauthorized: false };
    return new Promise((resolve, reject) => {
      const send = secure
        ? secureRequest({ ...options, ...tls })
        : plainRequest({ ...options, port: ports.http });
      send
        .on('error', reject)
        .end()
        .on('response', async (answer) => {
          const served = secure && answer.socket.getPeerX509Certificate().toString().trim();
          resolve({ status: answer.statusCode, served, body: await text(answer) });
        });
    });
  }

  beforeAll(async () => {
    cluster = await startHaproxyCluster();
    stack = await serve(exampleFunctions(), { cluster });
    ports = { http: await freePort(), https: await freePort() };
    certificate = await newCertificate();
    config = exampleConfig((spec) => {
      spec.templatingSettings.extraContext = {
        httpAddress: `127.0.0.1:${ports.http}`,
        httpsAddress: `127.0.0.1:${ports.https}`,
      };
      // The API server refuses an endpoint on loopback, where these backends are.
      spec.haproxyConfig.postProcessing = [
        { type: 'regex_replace', params: { pattern: '192\\.0\\.2\\.1:', replace: '127.0.0.1:' } },
      ];
    });
    const objects = [config, tlsSecret('site', certificate)];
    for (const { name, server } of backends) {
      const port = Number((await listenOnLoopback(server)).split(':')[1]);
      objects.push(service(name), endpointSlice(name, { addresses: ['192.0.2.1'], port }));
    }
    const routes = [
      {},
      { path: '/cart', service: 'cart' },
      { path: '/cart/help', pathType: 'Exact', port: { name: 'http' } },
      { host: '*.example.org', service: 'cart' },
      { host: undefined, path: '/any' },
    ];
    await cluster.apply([
      ...objects,
      ingress('shop', { routes }),
      ingress('secure', { tls: 'site', notes: { 'ssl-redirect': 'true' } }),
      ingress('closed', { notes: { 'maintenance-message': MESSAGE } }),
    ]);
    await stack.runJob('haproxy-publish');
    const files = Object.entries((await published()).data).map(([name, data]) => [
      name,
      Buffer.from(data, 'base64'),
    ]);
    haproxy = start(programPath('haproxy'), [
      '-db',
      '-f',
      join(folderWith(Object.fromEntries(files)), 'haproxy.cfg'),
    ]);
    await haproxy.until(() => get('a', '/').catch(() => false));
  });
  afterAll(async () => {
    await stack?.close();
    await Promise.all([
      haproxy?.stop(),
      cluster?.stop(),
      ...backends.map(({ server }) => closeNow(server)),
    ]);
  });

  test.each([
    ['shop.example.com', '/', 'web'],
    ['SHOP.example.com:8080', '/cart', 'cart'],
    ['shop.example.com', '/cart/item?a=b', 'cart'],
    ['shop.example.com', '/cartoon', 'web'],
    ['shop.example.com', '/cart/help?a=b', 'web'],
    ['shop.example.com', '/cart/help/more', 'cart'],
    ['a.example.org', '/', 'cart'],
    ['other.example.net', '/any/thing', 'web'],
  ])('routes %s%s to %s', async (host, path, backend) => {
    expect(await get(host, path)).toMatchObject({ status: 200, body: backend });
  });

  test.each(['other.example.net', 'a.b.example.org'])('has nothing for %s', async (host) => {
    expect((await get(host, '/')).status).toBe(404);
  });

  test("redirects to TLS, and serves the Secret's certificate there", async () => {
    expect((await get('secure.example.com', '/')).status).toBe(308);
    expect(await get('secure.example.com', '/', { secure: true })).toEqual({
      status: 200,
      body: 'web',
      served: certificate.cert.trim(),
    });
  });

  test("an annotation's quotes and newline arrive as they were written", async () => {
    expect(await get('closed.example.com', '/')).toMatchObject({ status: 503, body: MESSAGE });
  });

  test('a pass that finds nothing new writes nothing', async () => {
    const before = await published();
    await stack.runJob('haproxy-publish');
    expect(await published()).toEqual(before);
  });

  test('bad output never replaces good, and the repair is published', async () => {
    const before = await published();
    const unfit = tlsSecret('site', { ...certificate, key: (await newCertificate()).key });
    expect((await cluster.write(unfit)).code).toBe(403);
    await cluster.force(ingress('new', { notes: { balance: 'fastest' } }));
    await expect(stack.runJob('haproxy-publish')).rejects.toThrow(
      /nothing was published: phase semantic.*repair Ingress default\/new/s,
    );
    await cluster.force(ingress('new'));

    const untested = structuredClone(config);
    untested.spec.validationTests.routing.assertions = [{ type: 'contains', pattern: 'absent' }];
    await cluster.force(untested);
    await expect(stack.runJob('haproxy-publish')).rejects.toThrow('no match for /absent/');
    expect(await published()).toEqual(before);

    await cluster.force(config);
    await stack.runJob('haproxy-publish');
    expect(atob((await published()).data['routes.map'])).toContain('new.example.com/ ');
  });

  test('a Secret that it did not create is left alone', async () => {
    await cluster.client.patch(Secret, OUTPUT, { metadata: { labels: null } });
    await expect(stack.runJob('haproxy-publish')).rejects.toThrow("is not this job's");
  });

  test('no log holds the private key', () => {
    const parts = [certificate.key.split('\n')[1], tlsSecret('site', certificate).data['tls.key']];
    expect(stack.logs.join()).toContain('phase semantic');
    expect(parts.filter((part) => stack.logs.join().includes(part))).toEqual([]);
  });
});
