// Durations as Go writes them, in nanoseconds.
export const SECOND = 1e9;

const UNITS: Record<string, number> = {
  ns: 1,
  us: 1e3,
  µs: 1e3,
  μs: 1e3,
  ms: 1e6,
  s: SECOND,
  m: 60 * SECOND,
  h: 3600 * SECOND,
};
const PART = /(\d+(?:\.\d*)?|\.\d+)(ns|[uµμm]s|[smh])/g;
const DURATION = new RegExp(`^[-+]?(?:${PART.source})+$`);
const LONGEST = 100;

/** `undefined` unless it has a unit. */
export function parseDuration(text: unknown): number | undefined {
  if (typeof text !== 'string' || text.length > LONGEST || !DURATION.test(text)) return undefined;
  let total = 0;
  for (const [, amount, unit = ''] of text.matchAll(PART)) {
    total += Math.round(Number(amount) * (UNITS[unit] ?? 0));
  }
  return text.startsWith('-') ? -total : total;
}

export function formatDuration(nanoseconds: number): string {
  const size = Math.abs(Math.trunc(nanoseconds));
  const sign = nanoseconds <= -1 ? '-' : '';
  if (size === 0) return '0s';
  if (size < 1e3) return `${sign}${size}ns`;
  if (size < 1e6) return `${sign}${size / 1e3}µs`;
  if (size < SECOND) return `${sign}${size / 1e6}ms`;
  const minutes = Math.floor(size / (60 * SECOND));
  const seconds = `${(size - minutes * 60 * SECOND) / SECOND}s`;
  if (minutes === 0) return sign + seconds;
  return `${sign}${minutes >= 60 ? `${Math.floor(minutes / 60)}h` : ''}${minutes % 60}m${seconds}`;
}
