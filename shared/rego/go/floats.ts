// Numbers as Go's `strconv` writes them. JavaScript rounds ties upwards and stops at 100 digits.

/** The value is 0.`digits` × 10^`point`. Zero has no digits. */
export interface Decimal {
  readonly digits: string;
  readonly point: number;
}

/** A number that is not negative, as `mantissa` × 2^`exponent`. */
function binaryOf(number: number): { mantissa: bigint; exponent: number } {
  const bits = new BigUint64Array(Float64Array.of(number).buffer)[0] ?? 0n;
  const biased = Number(bits >> 52n);
  const fraction = BigInt.asUintN(52, bits);
  return { mantissa: biased ? fraction | (1n << 52n) : fraction, exponent: (biased || 1) - 1075 };
}

export function decimal(digits: string, point: number): Decimal {
  let end = digits.length;
  while (digits[end - 1] === '0') end--;
  return { digits: digits.slice(0, end), point: end ? point : 1 };
}

function shortest(number: number): Decimal {
  const [mantissa = '', exponent] = number.toExponential().split('e');
  return decimal(mantissa.replace('.', ''), Number(exponent) + 1);
}

function exact(number: number): Decimal {
  const { mantissa, exponent } = binaryOf(number);
  const scaled = exponent < 0 ? mantissa * 5n ** BigInt(-exponent) : mantissa << BigInt(exponent);
  const digits = String(scaled);
  return decimal(digits, digits.length + Math.min(exponent, 0));
}

/** To `count` digits, with a tie going to the even one. */
function rounded({ digits, point }: Decimal, count: number): Decimal {
  if (count >= digits.length) return { digits, point };
  if (count < 0) return decimal('', 0);
  const kept = BigInt(digits.slice(0, count));
  const rest = digits.slice(count);
  const result = String(rest > '5' || (rest === '5' && kept % 2n) ? kept + 1n : kept);
  return decimal(result, point + result.length - count);
}

export function fixed({ digits, point }: Decimal, places: number): string {
  const whole = point > 0 ? digits.slice(0, point).padEnd(point, '0') : '0';
  const fraction = '0'.repeat(Math.max(-point, 0)) + digits.slice(Math.max(point, 0));
  return places > 0 ? `${whole}.${fraction.padEnd(places, '0')}` : whole;
}

function signed(exponent: number, width: number): string {
  return (exponent < 0 ? '-' : '+') + String(Math.abs(exponent)).padStart(width, '0');
}

function scientific({ digits, point }: Decimal, places: number): string {
  return `${fixed({ digits, point: 1 }, places)}e${signed(point - 1, 2)}`;
}

/** As %g: with an exponent if the number is very small or has `limit` digits before the point. */
export function general(value: Decimal, limit = 6): string {
  const { digits, point } = value;
  if (point - 1 < -4 || point - 1 >= limit) return scientific(value, digits.length - 1);
  return fixed(value, digits.length - point);
}

function hexadecimal(number: number, places: number | undefined): string {
  let { mantissa, exponent } = binaryOf(number);
  for (; mantissa && mantissa < 1n << 52n; exponent--) mantissa <<= 1n;
  if (places !== undefined && places < 13) {
    const unit = 1n << BigInt(52 - 4 * places);
    const kept = mantissa / unit;
    const isUp = (mantissa % unit) * 2n + (kept % 2n) > unit;
    mantissa = (isUp ? kept + 1n : kept) * unit;
    if (mantissa >> 53n) [mantissa, exponent] = [mantissa >> 1n, exponent + 1];
  }
  const all = mantissa.toString(16).padStart(14, '0');
  const fraction = all
    .slice(1)
    .replace(/0+$/, '')
    .padEnd(places ?? 0, '0');
  return `0x${all[0]}${fraction && '.'}${fraction}p${signed(number ? exponent + 52 : 0, 2)}`;
}

/** A number that is not negative, by a verb in lower case. Nothing, for a verb of another type. */
export function formatFloat(number: number, verb: string, precision?: number): string | undefined {
  const places = precision ?? 6;
  switch (verb) {
    case 'e':
      return scientific(rounded(exact(number), places + 1), places);
    case 'f': {
      const value = exact(number);
      return fixed(rounded(value, value.point + places), places);
    }
    case 'g':
    case 'v':
      if (precision === undefined) return general(shortest(number));
      return general(rounded(exact(number), precision || 1), precision || 1);
    case 'x':
      return hexadecimal(number, precision);
    case 'b': {
      const { mantissa, exponent } = binaryOf(number);
      return `${mantissa}p${signed(exponent, 1)}`;
    }
    default:
      return undefined;
  }
}
