import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { Secret } from '../../shared/index.ts';
import { reviewFor } from '../../shared/review/request-for.ts';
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
import { serve } from '../harness/webhooks.ts';
import { median } from './statistics.ts';

const [WARM_UP, ROUNDS] = [10, 21];

/** Each Ingress has a Service with two endpoints. One in ten has an annotation and names a Secret. */
function application(at) {
  const name = `app-${at}`;
  const extras = at % 10 === 0 && { tls: name, notes: { 'timeout-server': '10s' } };
  const addresses = [1, 2].map((last) => `10.${at >> 8}.${at & 255}.${last}`);
  return [
    service(name),
    endpointSlice(name, { addresses }),
    ingress(name, { routes: [{ service: name }], ...extras }),
  ];
}

async function publishedFolder(cluster, stack) {
  await stack.runJob('haproxy-publish');
  const { data } = await cluster.client.get(Secret, {
    namespace: 'haproxy',
    name: 'haproxy-output',
  });
  return folderWith(
    Object.fromEntries(Object.entries(data).map(([name, text]) => [name, atob(text)])),
  );
}

/** Each round is one review by the deployable artifact, then `haproxy -c` alone on the same files. */
async function measure(cluster, stack) {
  const cwd = await publishedFolder(cluster, stack);
  const object = application(1)[2];
  const rounds = [];
  for (let round = 0; round < WARM_UP + ROUNDS; round++) {
    const review = reviewFor(object, { operation: 'UPDATE', oldObject: object });
    const { body } = await stack.post('haproxy-resources', JSON.stringify(review));
    expect(JSON.parse(body).response).toEqual({ uid: review.request.uid, allowed: true });
    const lines = () => stack.logs.filter((line) => line.includes(review.request.uid));
    await expect.poll(lines, { interval: 5 }).toHaveLength(2);
    const start = performance.now();
    expect(
      spawnSync(programPath('haproxy'), ['-c', '-f', 'haproxy.cfg'], { cwd, env: {} }).status,
    ).toBe(0);
    const aloneMs = performance.now() - start;
    const logged = lines().map((line) => JSON.parse(line));
    rounds.push({
      aloneMs,
      ...Object.assign({}, ...logged, ...logged.map(({ fields }) => fields)),
    });
  }
  const of = (pick) => +median(rounds.slice(WARM_UP).map(pick)).toFixed(1);
  // Whatever the function's own run of the checker takes beyond that counts as ours.
  const haproxy = Math.min(
    of((one) => one.aloneMs),
    of((one) => one.checkMs),
  );
  const ours = of(
    (one) => one.overlayMs + one.renderMs + one.inspectMs + Math.max(0, one.checkMs - one.aloneMs),
  );
  return {
    review: of((one) => one.durationMs),
    read: of((one) => one.readMs),
    overlay: of((one) => one.overlayMs),
    render: of((one) => one.renderMs),
    'quick checks': of((one) => one.inspectMs),
    'files and process': of((one) => Math.max(0, one.checkMs - one.aloneMs)),
    'haproxy -c': haproxy,
    'ours / haproxy': +(ours / haproxy).toFixed(2),
  };
}

describeWith(['kubernetes', 'haproxy'], 'a review by haproxy-resources', () => {
  test('milliseconds by phase', async ({ onTestFinished }) => {
    const cluster = await startHaproxyCluster();
    onTestFinished(() => cluster.stop());
    const stack = await serve(exampleFunctions(), { cluster });
    onTestFinished(() => stack.close());
    await cluster.force(exampleConfig());
    const table = {};
    let stored = 0;
    for (const size of [100, 1000]) {
      for (; stored < size; stored += 4) {
        const batch = Array.from({ length: 4 }, (_, at) => application(stored + at));
        await Promise.all(batch.map((objects) => cluster.force(...objects)));
      }
      table[`${size}, no certificates`] = await measure(cluster, stack);
      const secrets = [];
      for (let at = 0; at < size; at += 10)
        secrets.push(tlsSecret(`app-${at}`, await newCertificate()));
      await cluster.force(...secrets);
      table[`${size}, ${secrets.length} certificates`] = await measure(cluster, stack);
      await cluster.remove(...secrets);
    }
    console.table(table);
  });
});
