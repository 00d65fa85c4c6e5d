export interface Cache<T> {
  get(key: string): T | undefined;
  /** `size` is in the unit of the cache's capacity, and `until` in milliseconds since 1970. */
  set(key: string, value: T, entry: { readonly until: number; readonly size?: number }): void;
}

/** The oldest entries make room. Ages are checked on use, since no timer runs in a frozen function. */
export function boundedCache<T>(capacity: number): Cache<T> {
  const entries = new Map<string, { value: T; until: number; size: number }>();
  let used = 0;
  const remove = (key: string) => {
    used -= entries.get(key)?.size ?? 0;
    entries.delete(key);
  };
  return {
    get(key) {
      const entry = entries.get(key);
      if (entry && entry.until > Date.now()) return entry.value;
      remove(key);
      return undefined;
    },
    set(key, value, { until, size = 1 }) {
      remove(key);
      if (size > capacity) return;
      entries.set(key, { value, until, size });
      used += size;
      for (const oldest of entries.keys()) {
        if (used <= capacity) break;
        remove(oldest);
      }
    },
  };
}

export type Once<T> = (signal: AbortSignal, key: string, work: () => Promise<T>) => Promise<T>;

/** Shares equal work among the callers with one signal, which is to say within one review. */
export function oncePerReview<T>(): Once<T> {
  const reviews = new WeakMap<AbortSignal, Map<string, Promise<T>>>();
  return (signal, key, work) => {
    const started = reviews.get(signal) ?? new Map<string, Promise<T>>();
    const result = started.get(key) ?? work();
    reviews.set(signal, started.set(key, result));
    return result;
  };
}
