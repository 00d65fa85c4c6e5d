import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { SharedTimer } from '../../../shared/policy/shared-timer.ts';

beforeEach(() => void vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] }));
afterEach(() => {
  vi.restoreAllMocks();
  vi.useRealTimers();
});

const tensOf = (milliseconds) => milliseconds - (milliseconds % 10);

function timerWithLog() {
  const [timer, calls, began] = [new SharedTimer(), [], performance.now()];
  const named = (name) => () => calls.push(`${name} at ${tensOf(performance.now() - began)}`);
  return { timer, calls, named };
}

test('each wait ends once, at its own time, in whatever order they were set', () => {
  const { timer, calls, named } = timerWithLog();
  timer.set(named('middle'), 200);
  timer.set(named('last'), 300);
  timer.set(named('first'), 100);
  vi.advanceTimersByTime(1000);
  expect(calls).toEqual(['first at 100', 'middle at 200', 'last at 300']);
  expect(vi.getTimerCount()).toBe(0);
});

test('a wait that was cleared or replaced does not end the one after it early', () => {
  const { timer, calls, named } = timerWithLog();
  const [cleared, replaced] = [named('cleared'), named('replaced')];
  timer.set(cleared, 100);
  timer.set(replaced, 150);
  timer.clear(cleared);
  timer.set(replaced, 400);
  vi.advanceTimersByTime(1000);
  expect(calls).toEqual(['replaced at 400']);
});

test('a callback that never returns costs no other its call', () => {
  const { timer, calls, named } = timerWithLog();
  timer.set(() => expect.unreachable('ended'), 100);
  timer.set(named('beside it'), 100);
  expect(() => vi.advanceTimersByTime(105)).toThrow('ended');
  vi.advanceTimersByTime(2);
  expect(calls).toHaveLength(1);
});

test('many waits that are due together end together', () => {
  const { timer, calls, named } = timerWithLog();
  for (let at = 0; at < 300; at++) timer.set(named('one'), 100);
  vi.advanceTimersByTime(1000);
  expect(calls).toEqual(Array(300).fill('one at 100'));
});

test('a wait that is cleared after it became due is not ended', () => {
  const { timer, calls, named } = timerWithLog();
  const second = named('second');
  timer.set(() => timer.clear(second), 100);
  timer.set(second, 100);
  vi.advanceTimersByTime(1000);
  expect(calls).toEqual([]);
});

test('a timer that was lost is replaced by the next wait', () => {
  const { timer, calls, named } = timerWithLog();
  const set = vi.spyOn(globalThis, 'setTimeout');
  timer.set(named('before'), 100);
  clearTimeout(set.mock.results[0].value);
  vi.advanceTimersByTime(200);
  timer.set(named('after'), 100);
  vi.advanceTimersByTime(1000);
  expect(calls).toEqual(['before at 200', 'after at 300']);
});

test('waits that end early share a timer, which keeps the process alive only while one is on', () => {
  const set = vi.spyOn(globalThis, 'setTimeout');
  const { timer, named } = timerWithLog();
  for (let call = 0; call < 50; call++) {
    const onDue = named(call);
    timer.set(onDue, 5000);
    expect(set.mock.results[0].value.hasRef()).toBe(true);
    timer.clear(onDue);
    expect(set.mock.results[0].value.hasRef()).toBe(false);
    vi.advanceTimersByTime(10);
  }
  expect(set).toHaveBeenCalledOnce();
});
