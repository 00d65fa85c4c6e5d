// The time to create a Pod through a real API server: with no webhook, with the starter config, and
// with the same checks in OPA.
import { isDeepStrictEqual } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { describeWith } from '../harness/parts.ts';
import { startArena } from './pod-creation/arena.ts';
import { startContestants } from './pod-creation/contestants.ts';
import { cpuMsSoFar } from './pod-creation/cpu.ts';
import { CASES, contextsOfWebPod, webPod } from './pod-creation/pods.ts';
import { markdownTable, percentile, rounded } from './statistics.ts';

const ROUNDS = 6;
/** Counts and not times, so that a busy machine warms a process as far as an idle one does. */
const WARM_UP_PODS = 2000;
const PODS_IN_A_TURN = 200;
const CALLS_FOR_A_POD = { ordinary: 1, hardened: 3 };
const LOADS = Object.keys(CALLS_FOR_A_POD).flatMap((where) =>
  [1, 20].map((clients) => ({ where, clients })),
);
const BODY = JSON.stringify(webPod());

describeWith(['kubernetes', 'opa'], 'creating a Pod', () => {
  let arena;
  let contestants = [];
  beforeAll(async () => {
    arena = await startArena();
    contestants = await startContestants();
  });
  afterAll(() => Promise.all([arena?.stop(), ...contestants.map(({ server }) => server?.stop())]));

  /** Each client creates one Pod after another. Resolves to the time that each Pod took. */
  async function createPods(count, { where, clients }, { server }) {
    const expected = contextsOfWebPod({ isMutated: server && where === 'hardened' });
    const times = [];
    let left = count;
    async function client() {
      while (left-- > 0) {
        const sent = performance.now();
        const { status, body } = await arena.create(where, BODY);
        times.push(performance.now() - sent);
        const { spec } = JSON.parse(body);
        const contexts = spec && [spec, ...spec.containers].map((each) => each.securityContext);
        if (status !== 201 || !isDeepStrictEqual(contexts, expected)) throw new Error(body);
      }
    }
    await Promise.all(Array.from({ length: clients }, client));
    return times;
  }

  test('Gatehouse and OPA refuse the same Pods, and store the others alike', async () => {
    const specs = [];
    for (const contestant of contestants.filter(({ server }) => server)) {
      await arena.enter(contestant);
      const stored = [];
      for (const { what, where, object, admitted } of CASES) {
        const { status, body } = await arena.create(where, JSON.stringify(object));
        const { spec, message = '' } = JSON.parse(body);
        expect(
          { status, byWebhook: message.includes('denied the request') },
          `${contestant.name}, ${what} in ${where}: ${message}`,
        ).toEqual({ status: admitted ? 201 : 403, byWebhook: !admitted });
        stored.push(spec);
      }
      specs.push(stored);
      for (const [where, calls] of Object.entries(CALLS_FOR_A_POD)) {
        const before = await arena.webhookCalls();
        await createPods(1, { where, clients: 1 }, contestant);
        expect((await arena.webhookCalls()) - before, `${contestant.name} in ${where}`).toBe(calls);
      }
    }
    expect(specs[0]).toEqual(specs[1]);
  });

  test('the time that it takes', { timeout: 1_800_000 }, async () => {
    for (const contestant of contestants) {
      await arena.enter(contestant);
      await createPods(WARM_UP_PODS, { where: 'hardened', clients: 20 }, contestant);
    }
    const turns = [];
    for (let round = 0; round < ROUNDS; round++) {
      // Each goes first as often as the others.
      const first = round % contestants.length;
      for (const contestant of [...contestants.slice(first), ...contestants.slice(0, first)]) {
        await arena.enter(contestant);
        // The API server compiles new webhooks and connects to them when it first needs them.
        await createPods(40, { where: 'hardened', clients: 20 }, contestant);
        for (const load of LOADS) {
          const before = cpuMsSoFar(arena.apiServerPid, contestant);
          const times = await createPods(PODS_IN_A_TURN, load, contestant);
          const after = cpuMsSoFar(arena.apiServerPid, contestant);
          turns.push({ contestant, load, times, cpuMs: (part) => after[part] - before[part] });
        }
      }
    }
    console.log(tablesOf(contestants, turns));
  });
});

function tablesOf(contestants, turns) {
  const names = contestants.map(({ name }) => name);
  const row = (load, figure, of) => [
    `${load.where}, ${load.clients} ${load.clients === 1 ? 'client' : 'clients'}: ${figure}`,
    ...contestants.map((contestant) =>
      rounded(of(turns.filter((turn) => turn.contestant === contestant && turn.load === load))),
    ),
  ];
  const timeAt = (share) => (own) =>
    percentile(
      own.flatMap(({ times }) => times),
      share,
    );
  const cpuOf = (part) => (own) =>
    own.reduce((sum, turn) => sum + turn.cpuMs(part), 0) / (own.length * PODS_IN_A_TURN);
  const times = LOADS.flatMap((load) => [
    row(load, 'p50', timeAt(0.5)),
    row(load, 'p99', timeAt(0.99)),
  ]);
  const cpu = LOADS.flatMap((load) => [
    row(load, 'API server', cpuOf('apiServer')),
    row(load, 'policies', cpuOf('policies')),
    row(load, 'local gateway', cpuOf('gateway')),
  ]);
  return [
    `Each figure is of ${ROUNDS * PODS_IN_A_TURN} Pods.`,
    markdownTable(['Time to create a Pod, ms', ...names], times),
    markdownTable(['CPU for a Pod, ms', ...names], cpu),
  ].join('\n\n');
}
