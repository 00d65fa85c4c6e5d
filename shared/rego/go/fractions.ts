// OPA's interpreter computes in Go's `big.Float`, with 64 bits, and writes the shortest decimal that
// reads back the same. Exact fractions, rounded where it rounds, give the same digits.
import { decimal, fixed, general } from './floats.ts';

/** The denominator is positive. */
export type Fraction = readonly [numerator: bigint, denominator: bigint];

const BITS = 64;
/** Bounds both the digits and the exponent, so that `1e999999999` costs nothing. */
const MOST_DIGITS = 10_000;
const DECIMAL = /^([-+]?)(\d*)(?:\.(\d*))?(?:[eE]([-+]?\d+))?$/;

export function fractionOf(text: string): Fraction | undefined {
  const [, sign, whole = '', places = '', exponent = 0] =
    (text.length <= MOST_DIGITS && DECIMAL.exec(text)) || [];
  if (!(whole + places) || Math.abs(Number(exponent)) > MOST_DIGITS) return undefined;
  const digits = BigInt(whole + places);
  return scaled([sign === '-' ? -digits : digits, 1n], 10n, Number(exponent) - places.length);
}

function scaled([top, bottom]: Fraction, base: bigint, power: number): Fraction {
  const factor = base ** BigInt(Math.abs(power));
  return power >= 0 ? [top * factor, bottom] : [top, bottom * factor];
}

/** With a tie going to the even one. */
function nearestInteger([top, bottom]: Fraction): bigint {
  if (top < 0n) return -nearestInteger([-top, bottom]);
  const floor = top / bottom;
  return (top % bottom) * 2n + (floor % 2n) > bottom ? floor + 1n : floor;
}

/** How many digits the fraction's size has before its point, in a base. It may be negative. */
function magnitude([top, bottom]: Fraction, base: number): number {
  const size = top < 0n ? -top : top;
  const guess = size.toString(base).length - bottom.toString(base).length;
  const [over, under] = scaled([size, bottom], BigInt(base), -guess);
  return over >= under ? guess + 1 : guess;
}

export function toFloat(value: Fraction): Fraction {
  const shift = BITS - magnitude(value, 2);
  return scaled([nearestInteger(scaled(value, 2n, shift)), 1n], 2n, -shift);
}

export function printFloat(value: Fraction): string {
  const [top, bottom] = toFloat(value);
  if (top < 0n) return `-${printFloat([-top, bottom])}`;
  const point = magnitude([top, bottom], 10);
  for (let count = 1; ; count++) {
    const digits = nearestInteger(scaled([top, bottom], 10n, count - point));
    const [readTop, readBottom] = toFloat(scaled([digits, 1n], 10n, point - count));
    if (readTop * bottom !== top * readBottom) continue;
    const shortest = decimal(String(digits), point + String(digits).length - count);
    return top % bottom === 0n ? fixed(shortest, 0) : general(shortest);
  }
}
