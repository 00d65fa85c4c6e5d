import { expect, test } from 'vitest';
import { Turns } from '../../../shared/lambda/turns.ts';

/** What happens first: the next validator's start, or a new turn of the event loop. */
function firstOf(turns) {
  const turn = new Promise(setImmediate).then(() => 'turn');
  return Promise.race([turn, turns.next().then(() => 'start')]);
}

test('the next validator starts in the same turn once all have answered or failed', async () => {
  const turns = new Turns();
  turns.count(Promise.resolve());
  turns.count(Promise.reject(new Error('failed')));
  expect(turns.isClear).toBe(false);
  expect(await firstOf(turns)).toBe('start');
  expect(turns.isClear).toBe(true);
});

test('while one waits, each of the others starts in a turn of its own', async () => {
  const turns = new Turns();
  turns.count(new Promise(() => {}));
  for (let started = 0; started < 3; started++) {
    turns.count(Promise.resolve());
    const next = firstOf(turns);
    expect(await next).toBe('turn');
    await new Promise(setImmediate);
  }
  await turns.next();
  expect(turns.isClear).toBe(false);
});
