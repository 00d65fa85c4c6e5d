import { setTimeout as sleep } from 'node:timers/promises';

const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 4_000;

/** Repeats `call` for up to `patienceMs` while it fails in a way that passes. It runs at least once. */
export async function retry<T>(
  call: () => Promise<T>,
  { patienceMs, passes }: { patienceMs: number; passes(error: unknown): boolean },
): Promise<T> {
  const end = Date.now() + patienceMs;
  for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
    try {
      return await call();
    } catch (error) {
      if (!passes(error) || Date.now() >= end) throw error;
      await sleep(Math.min(pause, end - Date.now()));
    }
  }
}
