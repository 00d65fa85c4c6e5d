import { afterAll, beforeAll, expect, test } from 'vitest';
import { Secret } from '../../shared/index.ts';
import {
  endpointSlice,
  exampleConfig,
  ingress,
  newCertificate,
  service,
  tlsSecret,
} from '../harness/haproxy.ts';
import { exampleFunctions, startHaproxyCluster } from '../harness/haproxy-cluster.ts';
import { describeWith } from '../harness/parts.ts';
import { serve } from '../harness/webhooks.ts';

describeWith(
  ['kubernetes', 'haproxy'],
  'haproxy-publish, with no schedule and no pass by hand',
  () => {
    let [cluster, stack] = [];
    beforeAll(async () => {
      cluster = await startHaproxyCluster();
      stack = await serve(exampleFunctions(), { cluster, wake: true });
    });
    afterAll(async () => {
      await stack?.close();
      await cluster?.stop();
    });

    const patience = { timeout: 60_000 };
    async function output() {
      const secret = await cluster.client.get(Secret, {
        namespace: 'haproxy',
        name: 'haproxy-output',
      });
      return Object.values(secret?.data ?? {})
        .map(atob)
        .join('\n');
    }
    /** After this, only the next write can cause a pass. */
    const asleep = () => expect.poll(() => stack.isAsleep('haproxy-publish'), patience).toBe(true);

    test('is woken by the config, and by each kind that it reads', async () => {
      const [sample, certificate] = [ingress('a', { tls: 'site' }), await newCertificate()];
      await cluster.force(service('web'));
      for (const [object, published] of [
        [exampleConfig(), 'frontend ingress'],
        [sample, 'a.example.com/ default_a_web_80'],
        [endpointSlice('web'), '10.0.0.1:8080'],
        [tlsSecret('site', certificate), certificate.cert.trim()],
      ]) {
        await asleep();
        expect(await cluster.write(object)).toEqual({ code: 201 });
        await expect.poll(output, patience).toContain(published);
      }
      await asleep();
      await cluster.remove(sample);
      await expect.poll(output, patience).not.toContain('a.example.com');
    });
  },
);
