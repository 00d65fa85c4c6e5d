import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { cachedSecret, FRESH_MS, RETRY_MS, STALE_MS } from '../../../shared/secrets/cache.ts';

let read;
let cache;
const get = (doubted) => cache({ signal: () => new AbortController().signal, doubted });
const pass = (milliseconds) => vi.setSystemTime(Date.now() + milliseconds);

beforeEach(() => {
  vi.useFakeTimers({ toFake: ['Date'] });
  let version = 0;
  read = vi.fn(async () => ++version);
  cache = cachedSecret(read);
});
afterEach(() => vi.useRealTimers());

test('reads once for concurrent callers, and again when the value is a minute old', async () => {
  expect(await Promise.all([get(), get(), get(true)])).toEqual([1, 1, 1]);
  pass(FRESH_MS - 1);
  expect(await get()).toBe(1);
  pass(1);
  expect(await get()).toBe(2);
});

test('doubt makes it ask early, but not often', async () => {
  await get();
  pass(RETRY_MS - 1);
  expect(await get(true)).toBe(1);
  pass(1);
  expect([await get(true), await get(true)]).toEqual([2, 2]);
});

test('the last value serves through an outage, for an hour', async () => {
  await get();
  read.mockRejectedValue(new Error('down'));
  pass(FRESH_MS + STALE_MS);
  expect([await get(), await get()]).toEqual([1, 1]);
  expect(read).toHaveBeenCalledTimes(2);
  pass(1);
  await expect(get()).rejects.toThrow('down');
});

test('with no value it fails without asking each time, and recovers', async () => {
  read.mockRejectedValueOnce(new Error('down'));
  await expect(get()).rejects.toThrow('down');
  await expect(get()).rejects.toThrow('down');
  pass(1000);
  expect(await get()).toBe(1);
});

test('a value that was read ahead serves the first use, and ages from its read', async () => {
  await cache.readAhead();
  pass(FRESH_MS - 1);
  expect(await get()).toBe(1);
  pass(1);
  expect(await get()).toBe(2);
});

test('a failure to read ahead does not hold back the first use', async () => {
  read.mockRejectedValueOnce(new Error('down'));
  await cache.readAhead();
  expect(await get()).toBe(1);
});
