/** How long a value is used without asking again, unless its cache is told otherwise. */
export const FRESH_MS = 60_000;
/** The least time between two reads, whatever callers send. `rotate` waits this out. */
export const RETRY_MS = 3_000;
/** How much longer the last value serves while the store cannot be reached. */
export const STALE_MS = 60 * 60_000;

const FIRST_READ_TIMEOUT_MS = 2_000;
/** Shorter, since a review that could be answered without this read is waiting. */
const REFRESH_TIMEOUT_MS = 1_000;
/** With no value to serve, every moment of backing off is a moment of outage. */
const EMPTY_RETRY_MS = 1_000;

interface Use {
  /** Called only for a read: a timeout signal costs more than the rest of a cache hit. */
  signal(): AbortSignal;
  /** The cached value did not work, and may have been replaced. */
  doubted?: boolean;
}

export interface CachedSecret<T> {
  (use: Use): Promise<T>;
  /** Reads before the first use. If that fails, the first use goes on as if it had not been tried. */
  readAhead(): Promise<void>;
}

export interface CacheOptions<T> {
  onFailure?(error: unknown): void;
  /** How long this value is used without asking again. */
  freshMsOf?(value: T): number;
}

/** Ages are checked on each use, because no timer runs while Lambda has the function frozen. */
export function cachedSecret<T>(
  read: (signal: AbortSignal) => Promise<T>,
  { onFailure, freshMsOf = () => FRESH_MS }: CacheOptions<T> = {},
): CachedSecret<T> {
  let held: { value: T; freshUntil: number } | undefined;
  let failure: unknown;
  let attemptedAt = Number.NEGATIVE_INFINITY;
  let reading: Promise<void> | undefined;

  async function readAndHold(signal: AbortSignal): Promise<void> {
    const startedAt = Date.now();
    const value = await read(signal);
    held = { value, freshUntil: startedAt + freshMsOf(value) };
    attemptedAt = startedAt;
  }

  async function refresh(signal: AbortSignal): Promise<void> {
    const timeout = AbortSignal.timeout(held ? REFRESH_TIMEOUT_MS : FIRST_READ_TIMEOUT_MS);
    try {
      await readAndHold(AbortSignal.any([signal, timeout]));
    } catch (error) {
      failure =
        timeout.aborted || signal.aborted
          ? new Error('the secret store did not answer in time')
          : error;
      attemptedAt = Date.now();
      onFailure?.(failure);
    }
  }

  async function use({ signal, doubted }: Use): Promise<T> {
    if (held && Date.now() > held.freshUntil + STALE_MS) held = undefined;
    if (held && !doubted && Date.now() < held.freshUntil) return held.value;
    if (Date.now() - attemptedAt >= (held ? RETRY_MS : EMPTY_RETRY_MS)) {
      reading ??= refresh(signal()).finally(() => {
        reading = undefined;
      });
    }
    await reading;
    if (!held) throw failure;
    return held.value;
  }

  const readAhead = () => readAndHold(AbortSignal.timeout(REFRESH_TIMEOUT_MS)).catch(() => {});
  return Object.assign(use, { readAhead });
}
