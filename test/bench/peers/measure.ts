import { median, percentile } from '../statistics.ts';
import { callsOfSize, SIZES, TASKS } from './reviews.ts';
import { launch } from './server-process.ts';

const STARTS = 15;
/** Contestants take turns, also to warm up, so that a busy moment or a long rest falls on them all. */
const PLANS = {
  '2 kB': { warmUpRounds: 50, rounds: 40, turnMs: 250 },
  '50 kB': { warmUpRounds: 1, rounds: 6, turnMs: 500 },
  '1 MB': { warmUpRounds: 0, rounds: 2, turnMs: 1500 },
};
const WARM_UP_REVIEWS_IN_A_TURN = 600;

/** Each contestant's figures, by name. */
export async function measure(contestants, ca) {
  const entries = Object.entries(contestants);
  const calls = callsOfSize(SIZES['2 kB']);
  const launchFor = (contestant, task) =>
    launch(
      contestant,
      calls.find((call) => call.task === task),
      ca,
    );
  const figures = Object.fromEntries(entries.map(([name]) => [name, { starts: [], sizes: {} }]));
  for (let round = 0; round < STARTS; round++) {
    for (const [name, contestant] of entries) {
      const server = await launchFor(contestant, TASKS[round % TASKS.length]);
      figures[name].starts.push(server.startMs);
      await server.stop();
    }
  }

  // A process for each task, since that is how Gatehouse is deployed.
  const running = entries.map(([name, contestant]) => ({ name, contestant, servers: {} }));
  try {
    for (const { contestant, servers } of running) {
      for (const task of TASKS) servers[task] = await launchFor(contestant, task);
    }
    for (const size of Object.keys(SIZES)) {
      const rounds = await takeTurns(running, size);
      for (const { name, servers } of running) {
        figures[name].sizes[size] = summarize(rounds.get(name), servers);
      }
    }
  } finally {
    await Promise.all(
      running.flatMap(({ servers }) => Object.values(servers).map((one) => one.stop())),
    );
  }
  for (const figure of Object.values(figures)) figure.startMs = median(figure.starts);
  return figures;
}

async function takeTurns(running, size) {
  const mix = callsOfSize(SIZES[size]);
  const { warmUpRounds, rounds, turnMs } = PLANS[size];
  const turns = new Map(running.map(({ name }) => [name, []]));
  for (let round = 0; round < warmUpRounds; round++) {
    for (const { servers } of running) await warmUp(servers, mix);
  }
  for (let round = 0; round < rounds; round++) {
    for (const { name, servers } of running) {
      turns.get(name).push(await takeTurn(servers, mix, turnMs));
    }
  }
  return turns;
}

async function warmUp(servers, mix) {
  for (let sent = 0; sent < WARM_UP_REVIEWS_IN_A_TURN; sent += mix.length) {
    for (const call of mix) await servers[call.task].send(call);
  }
}

async function takeTurn(servers, mix, turnMs) {
  const before = TASKS.map((task) => servers[task].cpuMs());
  const latencies = [];
  for (const end = performance.now() + turnMs; performance.now() < end; ) {
    for (const call of mix) latencies.push(await servers[call.task].send(call));
  }
  return { latencies, cpuMs: TASKS.map((task, at) => servers[task].cpuMs() - before[at]) };
}

const sum = (values) => values.reduce((total, value) => total + value, 0);

function summarize(turns, servers) {
  const latencies = turns.flatMap((turn) => turn.latencies);
  const spent = TASKS.map((_, at) => sum(turns.map(({ cpuMs }) => cpuMs[at])));
  const reviewsOfEach = latencies.length / TASKS.length;
  return {
    reviews: latencies.length,
    cpuMs: sum(spent) / latencies.length,
    cpuMsByTask: Object.fromEntries(TASKS.map((task, at) => [task, spent[at] / reviewsOfEach])),
    p50Ms: median(latencies),
    p99Ms: percentile(latencies, 0.99),
    residentMb: Math.max(...Object.values(servers).map((server) => server.residentMb())),
  };
}
