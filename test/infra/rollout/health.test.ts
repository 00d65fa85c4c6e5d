import { expect, test } from 'vitest';
import { TRIAL_OBJECT } from '../../../infra/operate/trial-call.ts';
import { Health } from '../../../infra/rollout/health.ts';

const TOLERANCE = { maxFailures: 0, maxDenialRise: 10 };

function healthOf(counts, line = {}) {
  const health = new Health();
  for (const [verdict, count] of Object.entries(counts)) {
    for (let at = 0; at < count; at++)
      health.add({ event: 'review', function: 'tags', cluster: 'prod', verdict, ...line });
  }
  return health;
}

const faults = (before, now, isOver = true) =>
  healthOf(now, { error: 'boom\n  at stack' }).faultsAgainst(healthOf(before), TOLERANCE, isOver);

test.each([
  [{ allow: 100 }, { allow: 99, error: 1 }, 'tags failed or timed out in 1 of 100 calls: boom'],
  [{}, { timeout: 1 }, 'tags failed or timed out in 1 of 1 calls: boom'],
  [{ allow: 98, error: 2 }, { allow: 90, error: 10 }, 'tags failed or timed out in 10 of 100'],
  [{ allow: 95, deny: 5 }, { allow: 80, deny: 20 }, 'tags denied 20 of 100 reviews, against 5%'],
])('after %o, %o is a fault', (before, now, fault) => {
  expect(faults(before, now)).toEqual([expect.stringContaining(fault)]);
});

test.each([
  [
    { allow: 98, error: 2 },
    { allow: 97, error: 3 },
  ],
  [
    { allow: 50, deny: 50 },
    { allow: 45, deny: 55 },
  ],
  [{ allow: 100 }, { allow: 1, deny: 2 }],
  [{ allow: 100 }, { warn: 50, audit: 50 }],
])('after %o, %o is none', (before, now) => {
  expect(faults(before, now)).toEqual([]);
});

test('a few denials end a watch only when its time is up', () => {
  expect(faults({ allow: 100 }, { deny: 5 }, false)).toEqual([]);
  expect(faults({ allow: 100 }, { deny: 5 }, true)).toHaveLength(1);
});

test("the gateway's errors count, though no function logged them", () => {
  const health = new Health();
  health.add({ route: 'POST /tags/{caller+}', status: '502' });
  expect(health.faultsAgainst(new Health(), TOLERANCE, false)).toEqual([
    'the gateway failed or timed out in 1 of 1 calls: HTTP 502 for POST /tags/{caller+}',
  ]);
});

test.each([
  ['prod', 1],
  ['_removed', 1],
  ['_unknown', 0],
])('a 401 for %s counts as %i failures', (cluster, failures) => {
  const health = new Health();
  health.add({ event: 'refused', function: 'tags', cluster, status: 401 });
  expect(health.total('failures')).toBe(failures);
});

test.each([
  ["install's trial", { allow: 1 }, { name: TRIAL_OBJECT }],
  ["a stranger's call", { allow: 1 }, { cluster: '_unknown' }],
  ['a request that no policy judged', { skip: 1 }, {}],
  ['an exempt request', { exempt: 1 }, {}],
])('%s is no review', (_, counts, line) => {
  expect(healthOf(counts, line).total('reviews')).toBe(0);
});
