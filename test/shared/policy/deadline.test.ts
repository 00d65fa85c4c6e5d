import { expect, test } from 'vitest';
import { startDeadline } from '../../../shared/policy/deadline.ts';

test('bounded work that waits is given back the time for which the next one held the thread', async () => {
  // The time for which the thread is busy is counted only once the event loop runs.
  await new Promise(setImmediate);
  const deadline = startDeadline(500, { bounded: true, sharedUntil: performance.now() + 60_000 });
  const answer = deadline.run(async () => 'judged');
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 600);
  expect(await answer).toBe('judged');
});

test('bounded work that does not wait is answered, or fails, with no promise', () => {
  const deadline = startDeadline(60_000, { bounded: true });
  expect(deadline.start(() => 'judged')).toBe('judged');
  expect(() => deadline.start(() => JSON.parse('{'))).toThrow(SyntaxError);
});

test('a signal that is first read after the deadline is aborted', async () => {
  const deadline = startDeadline(1, { bounded: true });
  await expect(deadline.run(() => new Promise(() => {}))).rejects.toThrow('deadline has passed');
  expect(deadline.signal.reason).toMatchObject({ name: 'TimeoutError' });
});
