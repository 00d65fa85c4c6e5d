import { createServer } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { createAuthority, issueServerCertificate } from '../../../infra/gateway/certificates.ts';
import { closeNow, listenOnLoopback } from '../../../infra/gateway/loopback.ts';
import { probeAll } from '../../../infra/operate/probe.ts';

test("a function's webhooks are probed one at a time, so that one reserved instance is enough", async () => {
  const authority = await createAuthority();
  const called = [];
  let running = 0;
  const server = createServer(
    await issueServerCertificate(authority),
    async (request, response) => {
      called.push(request.url);
      const throttled = ++running > 1;
      await sleep(100);
      running--;
      response.writeHead(throttled ? 503 : 200).end('{"function":"pods"}');
    },
  );
  const host = await listenOnLoopback(server);
  onTestFinished(() => closeNow(server));
  const caBundle = Buffer.from(authority.cert).toString('base64');
  const webhooks = ['a', 'b', 'c'].map((policy) => ({
    name: `pods.${policy}.platform.gatehouse.dev`,
    clientConfig: { url: `https://${host}/pods/prod.${policy}/token`, caBundle },
  }));
  const failed = await probeAll(
    { host, cluster: { name: 'prod', auth: 'path' } },
    webhooks,
    'route',
  );
  expect([failed.size, called.length]).toEqual([0, 3]);
});
