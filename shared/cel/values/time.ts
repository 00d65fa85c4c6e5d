import { fail } from './errors.ts';
import { type Opaque, OpaqueType } from './value.ts';

export const SECOND = 1_000_000_000n;
export const MILLISECOND = 1_000_000n;
const YEAR_1 = -62_135_596_800n * SECOND;
const YEAR_10000 = 253_402_300_800n * SECOND;

/** Nanoseconds since 1970. */
export const TIMESTAMP = new OpaqueType<bigint>('google.protobuf.Timestamp', {
  toJson: timestampText,
});
/** Nanoseconds. */
export const DURATION = new OpaqueType<bigint>('google.protobuf.Duration', {
  toJson: durationText,
});

export function timestamp(nanos: bigint): Opaque<bigint> {
  return nanos >= YEAR_1 && nanos < YEAR_10000 ? TIMESTAMP.of(nanos) : fail('timestamp overflow');
}

export function duration(nanos: bigint): Opaque<bigint> {
  return BigInt.asIntN(64, nanos) === nanos ? DURATION.of(nanos) : fail('integer overflow');
}

export function floorDivide(dividend: bigint, divisor: bigint): bigint {
  return dividend / divisor - (dividend % divisor < 0n ? 1n : 0n);
}

export function timestampText(nanos: bigint): string {
  const seconds = floorDivide(nanos, SECOND);
  const whole = new Date(Number(seconds) * 1000).toISOString().slice(0, 19);
  return `${whole}${fractionText(nanos - seconds * SECOND)}Z`;
}

export function durationText(nanos: bigint): string {
  const size = nanos < 0n ? -nanos : nanos;
  return `${nanos < 0n ? '-' : ''}${size / SECOND}${fractionText(size % SECOND)}s`;
}

function fractionText(nanos: bigint): string {
  return `.${String(nanos).padStart(9, '0')}`.replace(/\.?0*$/, '');
}

const RFC_3339 = /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:[.,](\d+))?(?:Z|([-+])(\d\d):(\d\d))$/;

export function parseTimestamp(text: string): bigint | undefined {
  const [, local, fraction = '', sign, hours = 0, minutes = 0] = RFC_3339.exec(text) ?? [];
  const time = new Date(`${local}Z`);
  // `Date` rolls 30 February over into March.
  if (!local || !time.toJSON()?.startsWith(local) || +hours > 24 || +minutes > 60) return undefined;
  const offset = (sign === '-' ? -60_000 : 60_000) * (+hours * 60 + +minutes);
  return BigInt(+time - offset) * MILLISECOND + BigInt(fraction.slice(0, 9).padEnd(9, '0'));
}

const UNITS = new Map([
  ['ns', 1n],
  ['us', 1000n],
  ['µs', 1000n],
  ['μs', 1000n],
  ['ms', MILLISECOND],
  ['s', SECOND],
  ['m', 60n * SECOND],
  ['h', 3600n * SECOND],
]);

/** Go's form, such as `1h30m` or `-1.5s`. */
export function parseDuration(text: string): bigint | undefined {
  const body = text.replace(/^[-+]/, '');
  if (body === '0') return 0n;
  let total: bigint | undefined;
  for (const [term, whole = '', fraction = '', name = ''] of body.matchAll(
    /(\d*)(?:\.(\d*))?([^\d.]*)/g,
  )) {
    if (term === '') break;
    const unit = UNITS.get(name);
    if (!unit || whole + fraction === '' || Number(whole) > 2 ** 63) return undefined;
    const decimals = fraction.slice(0, 20);
    total = (total ?? 0n) + (BigInt(whole + decimals) * unit) / 10n ** BigInt(decimals.length);
  }
  if (total === undefined) return undefined;
  const nanos = text.startsWith('-') ? -total : total;
  return BigInt.asIntN(64, nanos) === nanos ? nanos : undefined;
}
