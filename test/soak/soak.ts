import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, onTestFinished } from 'vitest';
import { TARGETS } from './expected.ts';
import { outcomeOf } from './outcome.ts';
import { countOf, isWrong, reportOf } from './report.ts';
import { startRig } from './rig.ts';
import { reviewOf, traffic } from './traffic.ts';

const CALLERS = 4;
/** Longer than a policy's deadline, so that a stall is felt. */
const OUTAGE_MS = 1500;
/** Compiled code and inline caches still grow a little in a process that is warm. */
const GROWTH_LIMIT_BYTES = 3_000_000;

// Only a cold function needs the store at once, so its outages come with a kill.
const FAULTS = [
  { kill: true },
  { kill: true, link: 'store', fault: 'drop' },
  { kill: true, link: 'store', fault: 'stall' },
  { link: 'cluster', fault: 'drop' },
  { link: 'cluster', fault: 'stall' },
];

/** Sends seeded reviews in episodes, each with one fault, and checks every answer and the heaps. */
export async function soak({ reviews, episodes, print = () => {} }) {
  const started = performance.now();
  const { seed } = fc.readConfigureGlobal();
  const rig = await startRig();
  onTestFinished(rig.stop);
  const calls = traffic(reviews, seed);
  const orders = fc.sample(fc.shuffledSubarray(FAULTS, { minLength: FAULTS.length }), episodes);
  const results = [];
  let next = 0;

  async function callUntil(end) {
    while (next < end) {
      const at = next++;
      const review = reviewOf(calls[at]);
      const answer = await rig.send(calls[at], review, at);
      const outcome = outcomeOf(calls[at], review, answer);
      const result = { target: calls[at].target, outcome };
      results.push(isWrong(result) ? { ...result, call: calls[at], answer } : result);
      // As a client would, or an outage would use up the episode's reviews in an instant.
      if (outcome === 'no answer') await sleep(100);
    }
  }

  for (const [episode, fault] of orders.flat().slice(0, episodes).entries()) {
    const end = Math.round((reviews * (episode + 1)) / episodes);
    await Promise.all([
      ...Array.from({ length: CALLERS }, () => callUntil(end)),
      inflict(rig, fault),
    ]);
  }
  const growths = rig
    .heapSamples()
    .filter((samples) => samples.length > 1)
    .map(growthOf);

  const seconds = (performance.now() - started) / 1000;
  // Before the checks, so that a long run that fails still shows its figures.
  print(reportOf({ seed, episodes, seconds, targets: TARGETS, results, growths }));

  expect(results.filter(isWrong).slice(0, 5)).toEqual([]);
  // Every kind of outcome shows that the faults were felt.
  expect(new Set(results.map(({ outcome }) => outcome))).toEqual(
    new Set(['failure policy', 'no answer', 'right verdict', 'stranger refused']),
  );
  // A function that always failed would never give a wrong verdict.
  for (const target of TARGETS) {
    const own = results.filter((each) => each.target === target);
    expect(countOf(own, 'right verdict'), target).toBeGreaterThan(own.length / 2);
  }
  expect(growths.length).toBeGreaterThan(0);
  expect(growths.filter(({ bytes }) => bytes > GROWTH_LIMIT_BYTES)).toEqual([]);
}

/** Over the last four fifths of a process's life. The first is its warming up. */
function growthOf(samples) {
  const [warm, last] = [samples[Math.floor(samples.length / 5)], samples.at(-1)];
  return {
    target: last.target,
    answers: last.answers - warm.answers,
    bytes: last.bytes - warm.bytes,
  };
}

async function inflict(rig, { kill, link, fault }) {
  // Lets the episode's first reviews get under way, so that the fault lands on some in flight.
  await sleep(50);
  rig.links[link]?.setFault(fault);
  if (kill) await rig.killFunctions();
  if (link) await sleep(OUTAGE_MS);
  rig.links[link]?.setFault(undefined);
}
