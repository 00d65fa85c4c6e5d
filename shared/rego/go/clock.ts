// Moments as nanoseconds since 1970, and what a wall clock shows for them.

export const SECOND = 1_000_000_000n;

export interface WallTime {
  /** Its UTC fields are the wall clock's, to the second. */
  readonly date: Date;
  readonly nanoseconds: number;
  /** Seconds east of UTC. */
  readonly offset: number;
  readonly zone: string;
}

const formats = new Map<string, Intl.DateTimeFormat>();

/** Throws a RangeError for an unknown zone. A function's local time is UTC. */
function offsetAt(milliseconds: number, timeZone: string): number {
  if (['', 'UTC', 'Local'].includes(timeZone)) return 0;
  const key = timeZone.toLowerCase();
  const format =
    formats.get(key) ?? new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' });
  formats.set(key, format);
  return parseOffset(format.format(milliseconds).split('GMT')[1] ?? '');
}

/** From such as `+05:30`, `-0800` or `Z`. */
export function parseOffset(text: string): number {
  const [hours = 0, minutes = 0, seconds = 0] = text.match(/\d\d/g)?.map(Number) ?? [];
  return (/^[-\u2212]/.test(text) ? -1 : 1) * (hours * 3600 + minutes * 60 + seconds);
}

export function wallTimeOf(moment: bigint, zone: string): WallTime {
  const nanoseconds = ((moment % SECOND) + SECOND) % SECOND;
  const milliseconds = Number((moment - nanoseconds) / SECOND) * 1000;
  const offset = offsetAt(milliseconds, zone);
  return {
    date: new Date(milliseconds + offset * 1000),
    nanoseconds: Number(nanoseconds),
    offset,
    zone,
  };
}

/** The inverse, for a wall clock whose date was changed, so that its offset may have too. */
export function momentOf({ date, nanoseconds, zone }: WallTime): bigint {
  const shown = date.getTime();
  const offset = offsetAt(shown - offsetAt(shown, zone) * 1000, zone);
  return BigInt(shown / 1000 - offset) * SECOND + BigInt(nanoseconds);
}

/** Year, month from 1, day, hour, minute and second. */
export function fieldsOf(date: Date): number[] {
  const day = [date.getUTCFullYear(), date.getUTCMonth() + 1, date.getUTCDate()];
  return [...day, date.getUTCHours(), date.getUTCMinutes(), date.getUTCSeconds()];
}
