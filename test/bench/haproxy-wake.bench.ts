import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Namespace, Secret } from '../../shared/index.ts';
import { endpointSlice, exampleConfig, ingress, service } from '../harness/haproxy.ts';
import { exampleFunctions, startHaproxyCluster } from '../harness/haproxy-cluster.ts';
import { describeWith } from '../harness/parts.ts';
import { serve } from '../harness/webhooks.ts';
import { median, rounded } from './statistics.ts';

const [NAMESPACES, ROUNDS, BURST] = [1000, 15, 200];
const JOB = 'haproxy-publish';

async function inBatches(count, width, work) {
  for (let first = 0; first < count; first += width) {
    await Promise.all(Array.from({ length: width }, (_, at) => work(first + at)));
  }
}

const application = (name, at) =>
  ingress(name, { namespace: `team-${at}`, routes: [{ host: `${name}.team-${at}.example.com` }] });

/** Each namespace has an Ingress, and a Service with two endpoints. */
async function addTeam(cluster, at) {
  const namespace = `team-${at}`;
  const addresses = [1, 2].map((last) => `10.${at >> 8}.${at & 255}.${last}`);
  await cluster.client.create(Namespace, { metadata: { name: namespace } });
  await cluster.force(
    service('web', { namespace }),
    endpointSlice('web', { namespace, addresses }),
    application('shop', at),
  );
}

describeWith(['kubernetes', 'controllers', 'haproxy'], `${JOB}, woken by writes alone`, () => {
  test(`among ${NAMESPACES} namespaces`, async ({ onTestFinished }) => {
    const cluster = await startHaproxyCluster({ controllers: 'namespace,garbagecollector' });
    onTestFinished(() => cluster.stop());
    await inBatches(NAMESPACES, 20, (at) => addTeam(cluster, at));
    const stack = await serve(exampleFunctions(), { cluster, wake: true });
    onTestFinished(() => stack.close());

    const asleep = () => expect.poll(() => stack.isAsleep(JOB), { timeout: 120_000 }).toBe(true);
    const passes = () => stack.logs.filter((line) => line.includes('"event":"job"')).length;
    async function published({ spec }) {
      const giveUpAt = performance.now() + 120_000;
      for (; performance.now() < giveUpAt; await sleep(100)) {
        const output = await cluster.client.get(Secret, {
          namespace: 'haproxy',
          name: 'haproxy-output',
        });
        if (atob(output?.data['routes.map'] ?? '').includes(spec.rules[0].host)) return;
      }
      throw new Error(`${spec.rules[0].host} was not published`);
    }
    await cluster.force(exampleConfig());
    await published(application('shop', 0));
    // The cold starts are not measured.
    const warmUp = async () => (await cluster.write(application('first', 0))).code;
    await expect.poll(warmUp, { timeout: 120_000 }).toBeLessThan(300);

    const [admitted, whole] = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      await asleep();
      const [sample, start] = [application('new', round), performance.now()];
      expect(await cluster.write(sample)).toEqual({ code: 201 });
      admitted.push((performance.now() - start) / 1000);
      await published(sample);
      whole.push((performance.now() - start) / 1000);
    }

    await asleep();
    const before = passes();
    // Past haproxy-resources, whose reviews would spread the burst over minutes.
    // Few at a time, since each further one starts a process on the machine that is measured.
    await inBatches(BURST, 2, (at) => cluster.force(application('burst', at)));
    await published(application('burst', BURST - 1));
    await asleep();
    console.table({
      'seconds until the write is answered, median': rounded(median(admitted)),
      'seconds until it is in the Secret, median': rounded(median(whole)),
      'the same, slowest': rounded(Math.max(...whole)),
      [`passes for ${BURST} writes`]: passes() - before,
    });
  });
});
