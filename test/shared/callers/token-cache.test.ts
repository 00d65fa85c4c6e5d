import { afterAll, afterEach, beforeAll, beforeEach, expect, test, vi } from 'vitest';
import { startSecretStore } from '../../../infra/local/secret-store.ts';
import { defineValidator, Pod } from '../../../shared/index.ts';
import { reviewFor } from '../../../shared/review/request-for.ts';
import { OWN_STORE_VARIABLE } from '../../../shared/secrets/layout.ts';
import { secretsManagerReader } from '../../../shared/secrets/store.ts';
import { handlerFor } from '../../harness/handler.ts';
import { pod } from '../../harness/objects.ts';

const OLD = 'the-token-before-the-rotation';
const NEW = 'the-token-after-the-rotation';

let store;
let secret;
let reads;

beforeAll(async () => {
  store = await startSecretStore(async () => {
    reads++;
    return secret;
  });
  vi.stubEnv(OWN_STORE_VARIABLE, store.url);
});
afterAll(() => store.close());
beforeEach(() => {
  vi.useFakeTimers({ toFake: ['Date'] });
  [secret, reads] = [{ token: OLD }, 0];
});
afterEach(() => vi.useRealTimers());

const pass = (seconds) => vi.setSystemTime(Date.now() + seconds * 1000);

/** An instance that has accepted the old token once, and reads the store with the AWS SDK. */
async function warmInstance(tokenCacheSeconds) {
  const { send, logs } = handlerFor(defineValidator({ on: [Pod], validate() {} }), {
    readSecret: secretsManagerReader(),
    tokenCacheSeconds,
  });
  const statusFor = async (token) =>
    (await send(reviewFor(pod('web')), { path: `/policy/prod/${token}` })).status;
  expect(await statusFor(OLD)).toBe(200);
  return { statusFor, logs };
}

test.each([
  [undefined, 60],
  [900, 4],
  [3600, 1],
])('with tokenCacheSeconds %s, an hour of calls a minute apart reads %i times', async (set, n) => {
  const { statusFor } = await warmInstance(set);
  for (let minute = 1; minute < 60; minute++) {
    pass(60);
    expect(await statusFor(OLD)).toBe(200);
  }
  expect(reads).toBe(n);
});

test.each([10, 3600])('a retired token lingers for %i s, and no longer', async (seconds) => {
  const { statusFor } = await warmInstance(seconds);
  secret = { token: NEW };
  pass(seconds - 1);
  expect(await statusFor(OLD)).toBe(200);
  pass(1);
  expect(await statusFor(OLD)).toBe(401);
});

test('an instance takes a staged token on sight, and then drops the old one within a minute', async () => {
  const { statusFor } = await warmInstance(3600);
  secret = { token: OLD, next: NEW };
  pass(3);
  expect([await statusFor(NEW), await statusFor(OLD)]).toEqual([200, 200]);
  secret = { token: NEW };
  pass(60);
  expect([await statusFor(OLD), await statusFor(NEW), reads]).toEqual([401, 200, 3]);
  pass(3599);
  expect([await statusFor(NEW), reads]).toEqual([200, 3]);
});

test('an instance that slept through a rotation drops the old token on seeing the new', async () => {
  const { statusFor } = await warmInstance(3600);
  secret = { token: NEW };
  pass(45);
  expect([await statusFor(NEW), await statusFor(OLD)]).toEqual([200, 401]);
});

test('when the store fails, a token serves for an hour beyond the longest trust', async () => {
  const { statusFor, logs } = await warmInstance(3600);
  const failures = () => logs.filter(({ event }) => event === 'secret-store').length;
  secret = undefined;
  pass(3599);
  expect([await statusFor(OLD), failures()]).toEqual([200, 0]);
  pass(3601);
  expect([await statusFor(OLD), failures()]).toEqual([200, 1]);
  pass(1);
  expect(await statusFor(OLD)).toBe(503);
  secret = { token: OLD };
  pass(1);
  expect(await statusFor(OLD)).toBe(200);
});
