import { expect, onTestFinished, test, vi } from 'vitest';
import { defineMutator, defineValidator, Pod, Secret, Service } from '../../../shared/index.ts';
import { reviewFor } from '../../../shared/review/request-for.ts';
import { writeToStdout } from '../../../shared/telemetry/log.ts';
import { handlerFor } from '../../harness/handler.ts';
import { pod } from '../../harness/objects.ts';

const HUGE = '"'.repeat(2_000_000);
const talks = defineValidator({
  on: [Pod],
  validate({ deny, warn, log }) {
    for (let at = 0; at < 500; at++) {
      deny(`${at}${HUGE}`, `${HUGE}; remove it`);
      warn(`${at}${HUGE}`);
      log('seen');
    }
  },
});

test.each(['enforce', 'warn', 'audit'])('a reply under %s stays small', async (mode) => {
  const { send, logs } = handlerFor(talks, { mode });
  const { body } = await send(reviewFor(pod(HUGE.slice(0, 500_000))));
  expect(JSON.stringify(body).length).toBeLessThan(1_000_000);
  expect(JSON.stringify(body)).toContain('; remove it');
  expect((body.response.warnings ?? []).join('').length).toBeLessThanOrEqual(1300);
  expect(logs.filter(({ event }) => event === 'log')).toHaveLength(101);
});

test('the count of warnings includes those that were cut earlier', async () => {
  const { warnings } = await handlerFor(talks, { mode: 'warn' }).review(reviewFor(pod('a')));
  expect(warnings).toEqual([
    expect.stringMatching(/; remove it \(Pod default\/a\)$/),
    'policy: 999 more warnings are not shown (Pod default/a)',
  ]);
});

test("a cut never leaves part of a Secret's value, in a message or a field", async () => {
  const value = 'hunter2-'.repeat(300);
  const quotes = defineValidator({ on: [Secret], validate: ({ deny }) => deny(value, value) });
  const secret = { apiVersion: 'v1', kind: 'Secret', metadata: {}, stringData: { value } };
  const { status } = await handlerFor(quotes, { sendSecrets: true }).review(reviewFor(secret));
  expect(status.message).toBe('[redacted]: [redacted]');
});

test('a patch that the gateway would drop is logged as a failure, and not as a success', async () => {
  const pads = defineMutator({
    on: [Pod],
    mutate: ({ object }) => void Object.assign(object, { pad: `${HUGE}.` }),
  });
  const { send, logs } = handlerFor(pads);
  expect((await send(reviewFor(pod('a')))).body.message).toContain('the patch is larger than');
  expect(logs).toMatchObject([{ event: 'refused', Errors: 1 }]);
});

test('a log line stays one event that CloudWatch can read', () => {
  const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  onTestFinished(() => write.mockRestore());
  writeToStdout({ event: 'log', message: 'seen', fields: { all: Array(100_000).fill('item') } });
  expect(JSON.parse(write.mock.calls[0][0])).toEqual({
    event: 'log',
    message: 'seen',
    truncated: true,
  });
});

test('lines that are written together stay lines, each within the bound', () => {
  const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  onTestFinished(() => write.mockRestore());
  writeToStdout({ message: 'a\nb' }, { fields: Array(100_000).fill('item') });
  expect(write.mock.calls).toEqual([['{"message":"a\\nb"}\n{"truncated":true}\n']]);
});

test('a kind that the policy is not about counts as a stale webhook', async () => {
  const { review, logs } = handlerFor(defineValidator({ on: [Service], validate() {} }));
  await review(reviewFor(pod('a')));
  expect(logs).toMatchObject([{ verdict: 'skip', StaleWebhookCalls: 1 }]);
});
