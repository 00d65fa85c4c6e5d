// The waker's and the job's own code around the local queue, on a clock that the test moves.
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { FifoQueue } from '../../../infra/local/fifo-queue.ts';
import { ConfigMap, defineJob } from '../../../shared/index.ts';
import { wokenJobHandler } from '../../../shared/lambda/woken-job-handler.ts';
import { bindJob } from '../../../shared/policy/run-job.ts';
import { announcerFor } from '../../../shared/wake/announce.ts';
import { wokenLimitsOf } from '../../../shared/wake/limits.ts';

const sleep = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));
const pass = (seconds) => vi.advanceTimersByTimeAsync(seconds * 1000);
const CLUSTERS = Array.from({ length: 25 }, (_, number) => `c${number}`);
const { visibilitySeconds } = wokenLimitsOf(54);

beforeEach(() => {
  vi.useFakeTimers({ now: 0 });
});
afterEach(() => vi.useRealTimers());

function start({ passMs = 50, instances = 1, verbs = ['get'] } = {}) {
  const fifo = new FifoQueue();
  const world = { fifo, stored: new Set(), passes: [], logs: [], sent: 0 };
  const queue = {
    async send(message, { sameAs = world.sent }) {
      if (world.isQueueDown) throw new Error('no route');
      world.sent++;
      fifo.send(message.cluster, `${message.cluster}:${sameAs}`, JSON.stringify(message));
    },
    async release(records) {
      if (world.isQueueDown) throw new Error('no route');
      for (const { receiptHandle } of records) fifo.release(receiptHandle);
    },
  };
  const job = defineJob({
    everyMinutes: 1,
    access: [{ resource: ConfigMap, verbs }],
    async run({ changes, place: { cluster } }) {
      const names = changes?.map(({ name }) => name);
      world.passes.push({ cluster, names, at: Date.now(), saw: new Set(world.stored) });
      if (names?.includes('poison')) world.die(new Error('out of memory'));
      await sleep(cluster === world.slowCluster ? 50_000 : passMs);
    },
  });
  const transport = async ({ path }) => {
    if (world.isClusterDown) throw new Error('no answer');
    const isStored = world.stored.has(path.split('/').at(-1));
    return { status: isStored ? 200 : 404, body: '{"metadata":{"resourceVersion":"2"}}' };
  };
  const modes = { ...Object.fromEntries(CLUSTERS.map((name) => [name, 'enforce'])), idle: 'off' };
  world.handler = wokenJobHandler(
    { policies: [], job: { bound: bindJob(job), modes } },
    { deployment: 'platform', function: 'job', clusters: {} },
    { write: (line) => world.logs.push(line), transportFor: () => transport },
    queue,
  );
  fifo.deliverTo({
    visibilitySeconds,
    async invoke(event) {
      await sleep(40);
      return new Promise((resolve, die) => {
        world.die = die;
        world.handler(event).then(resolve);
      });
    },
  });
  const announcers = Array.from({ length: instances }, () => announcerFor(queue, 'c0'));
  let written = 0;
  /** A write that is never stored was denied. */
  world.write = (name, storedAfterMs) => {
    if (storedAfterMs !== undefined) setTimeout(() => world.stored.add(name), storedAfterMs);
    const { group, version, kind, plural } = ConfigMap;
    const write = { operation: 'CREATE', group, version, kind, plural, namespace: 'web', name };
    return announcers[written++ % instances](write);
  };
  world.answerTo = (name) =>
    world.passes.find(({ names, saw }) => saw.has(name) && (names?.includes(name) ?? true));
  return world;
}

test.each([
  { overSeconds: 0, instances: 1, storedAfterMs: 5 },
  { overSeconds: 0, instances: 200, storedAfterMs: 5 },
  { overSeconds: 2, instances: 8, storedAfterMs: 2500 },
  { overSeconds: 10, instances: 8, storedAfterMs: 9000 },
  { overSeconds: 1, instances: 1, storedAfterMs: 10_000 },
  { overSeconds: 10, instances: 1, storedAfterMs: 5, passMs: 20_000 },
  { overSeconds: 30, instances: 1, storedAfterMs: 5 },
  { overSeconds: 30, instances: 20, storedAfterMs: 5 },
])('200 writes are all answered in at most ten passes: %o', async (burst) => {
  const world = start(burst);
  const names = Array.from({ length: 200 }, (_, number) => `map-${number}`);
  for (const name of names) {
    await world.write(name, burst.storedAfterMs);
    await pass(burst.overSeconds / names.length);
  }
  await pass(90);
  expect(names.filter((name) => !world.answerTo(name))).toEqual([]);
  expect(world.passes.length).toBeLessThanOrEqual(10);
  expect(world.fifo.isEmpty).toBe(true);
});

test.each([
  ['stored at once', {}, 5, 1000],
  ['stored late', {}, 10_000, 11_000],
  ['that the job may not read', { verbs: ['delete'] }, 2500, 4000],
])('one write %s is one pass', async (_, options, storedAfterMs, dueMs) => {
  const world = start(options);
  await world.write('one', storedAfterMs);
  await pass(60);
  expect(world.passes).toEqual([world.answerTo('one')]);
  expect(world.passes[0].names).toEqual(['one']);
  expect(world.passes[0].at).toBeLessThan(dueMs);
});

test.each(['denied', 'in a cluster that cannot be read'])(
  'the wait for a write that is %s ends',
  async (fate) => {
    const world = start();
    world.isClusterDown = fate !== 'denied';
    await world.write('one');
    await pass(13);
    expect(world.passes).toMatchObject([{ names: ['one'] }]);
    expect(world.fifo.isEmpty).toBe(true);
  },
);

test.each([
  [2, 5000],
  [200, 9000],
])('%i denied writes a second hold up another by less than %i ms', async (rate, dueMs) => {
  const world = start({ instances: 10 });
  for (let number = 0; number < rate * 40; number++) {
    await world.write(`denied-${number}`);
    if (number === rate * 25) await world.write('honest', 5);
    await pass(1 / rate);
  }
  await pass(20);
  expect(world.answerTo('honest').at - 25_000).toBeLessThan(dueMs);
  expect(world.passes.length).toBeLessThanOrEqual(14);
  expect(world.fifo.isEmpty).toBe(true);
});

test('each cluster gets its scheduled pass, and a slow one holds up no other', async () => {
  const world = start();
  world.slowCluster = 'c0';
  const invoke = async (event) => world.handler(event);
  // Messages of several clusters share a batch only if they are waiting when Lambda asks.
  world.fifo.deliverTo(undefined);
  for (const cluster of [...CLUSTERS, 'c0', 'idle']) await world.handler({ cluster });
  expect(world.passes).toEqual([]);
  world.fifo.deliverTo({ visibilitySeconds, invoke });
  await pass(1);
  expect(world.passes.map(({ cluster }) => cluster).sort()).toEqual(CLUSTERS.toSorted());
  expect(world.passes.filter(({ names }) => names)).toEqual([]);

  await world.handler({ cluster: 'c0' });
  await pass(120);
  const starts = world.passes.filter(({ cluster }) => cluster === 'c0').map(({ at }) => at);
  expect(starts).toEqual([0, 50_000]);
});

test('a message that kills the function is tried twice, and later ones are still answered', async () => {
  const world = start();
  await pass(1);
  await world.write('poison', 5);
  await pass(2);
  await world.write('after', 5);
  await pass(visibilitySeconds * 2 + 5);
  expect(world.passes.map(({ names }) => names)).toEqual([
    ['poison'],
    ['poison', 'after'],
    ['after'],
  ]);
  expect(world.logs.filter((line) => line.WakeFailures)).toMatchObject([
    { error: expect.stringContaining('dropped') },
  ]);
  expect(world.fifo.isEmpty).toBe(true);
});

test('an unreadable message, and one for a cluster that is off or unknown, start nothing', async () => {
  const world = start();
  const scheduled = (cluster) => JSON.stringify({ cluster, notices: [], scheduled: true });
  world.fifo.send('c0', '1', 'not JSON');
  world.fifo.send('idle', '2', scheduled('idle'));
  world.fifo.send('gone', '3', scheduled('constructor'));
  await pass(1);
  expect([world.passes, world.fifo.isEmpty]).toEqual([[], true]);
});

test('without its queue, the schedule still makes its pass', async () => {
  const world = start();
  world.isQueueDown = true;
  await Promise.all([world.handler({ cluster: 'c0' }), pass(1)]);
  expect(world.logs).toMatchObject([
    { WakeFailures: 1, error: 'the queue cannot be reached: no route' },
    { event: 'job', succeeded: true },
  ]);
});

test('a job that cannot put a notice back makes the pass at once', async () => {
  const world = start();
  await world.write('one', 5);
  world.isQueueDown = true;
  await pass(1);
  expect(world.answerTo('one').names).toEqual(['one']);
});

test("a message that cannot be released does not hold up its cluster's next", async () => {
  const world = start();
  const wake = (cluster, id) =>
    world.fifo.send(cluster, id, JSON.stringify({ cluster, notices: [{ at: Date.now() }] }));
  world.isQueueDown = true;
  world.fifo.deliverTo(undefined);
  wake('c0', '1');
  wake('c1', '2');
  world.fifo.deliverTo({ visibilitySeconds, invoke: async (event) => world.handler(event) });
  await pass(3);
  wake('c1', '3');
  await pass(3);
  expect(world.passes.map(({ cluster }) => cluster)).toEqual(['c0', 'c1']);
});

test('after a write that the waker could not tell of, the next wakes whole passes', async () => {
  const world = start();
  world.isQueueDown = true;
  await expect(world.write('lost', 5)).rejects.toThrow('no route');
  world.isQueueDown = false;
  await world.write('next', 5);
  await pass(20);
  await world.write('third', 5);
  await pass(10);
  expect(world.passes.map(({ names }) => names)).toEqual([undefined, undefined, ['third']]);
});
