import { randomInt } from 'node:crypto';
import { type Fraction, fractionOf, printFloat, toFloat } from '../go/fractions.ts';
import { RegoNumber, type Value } from '../values/value.ts';
import { type Builtin, type Builtins, integer, noResult, number, once, text } from './operands.ts';

const FLOAT = /^([-+]?)(\d+(?:_\d+)*)?(?:\.(\d+(?:_\d+)*)?)?([eE][-+]?\d+)?$/;
const AMOUNT = /^([-+.\d]+(?:[eE][-+]?\d+)?)(\D*)$/;
const PREFIXES = 'kmgtpe';
const LONGEST_NUMBER = 10_000;
const UNIT_PLACES = 10;
/** A longer range would not fit in a module's memory. */
const LONGEST_RANGE = 5_000_000n;

function floatOf(operand: Value): Fraction {
  return toFloat(fractionOf(number(operand).text) ?? noResult());
}

/** Integers stay exact, where the interpreter rounds those past 2^64. */
function arithmetic(operate: (left: Fraction, right: Fraction) => Fraction): Builtin {
  return (left, right) => {
    const [one, other] = [number(left).integer, number(right).integer];
    const areIntegers = one !== undefined && other !== undefined;
    const [top, bottom] = areIntegers
      ? operate([one, 1n], [other, 1n])
      : operate(floatOf(left), floatOf(right));
    if (bottom === 0n) noResult();
    if (areIntegers && top % bottom === 0n) return new RegoNumber(top / bottom);
    return new RegoNumber(printFloat(bottom < 0n ? [-top, -bottom] : [top, bottom]));
  };
}

function toNumber(written: string): RegoNumber {
  const [, sign, whole = '', places, exponent = ''] =
    (written.length <= LONGEST_NUMBER && FLOAT.exec(written)) || noResult();
  const digits = BigInt(whole.replaceAll('_', ''));
  const fraction = places ? `.${places.replaceAll('_', '')}` : '';
  const plain = `${sign === '-' ? sign : ''}${digits}${fraction}${exponent}`;
  return (whole || places) && Number.isFinite(Number(plain)) ? new RegoNumber(plain) : noResult();
}

function formatInt(value: Value, base: Value): string {
  const [top, bottom] =
    number(value).integer === undefined ? floatOf(value) : [wholeNumber(value), 1n];
  return [2, 8, 10, 16].includes(integer(base))
    ? (top / bottom).toString(integer(base))
    : noResult();
}

function wholeNumber(operand: Value): bigint {
  const [top, bottom] = fractionOf(number(operand).text) ?? noResult();
  return top % bottom === 0n ? top / bottom : noResult();
}

function range(from: bigint, to: bigint, step: bigint): RegoNumber[] {
  if (step <= 0n) noResult();
  const stride = to < from ? -step : step;
  const length = (to - from) / stride + 1n;
  if (length > LONGEST_RANGE) throw new RangeError('numbers.range_step gives too many numbers');
  return Array.from(
    { length: Number(length) },
    (_, at) => new RegoNumber(from + BigInt(at) * stride),
  );
}

function amountOf(operand: Value): [amount: Fraction, unit: string] {
  const [, amount = '', unit = ''] = AMOUNT.exec(text(operand).replaceAll('"', '')) ?? [];
  return [fractionOf(amount) ?? noResult(), unit];
}

function multiplierOf(unit: string): bigint {
  if (unit === '') return 1n;
  const [, prefix = '', binary] = /^([kmgtpe])(i?)$/.exec(unit.toLowerCase()) ?? noResult();
  return (binary ? 1024n : 1000n) ** BigInt(PREFIXES.indexOf(prefix) + 1);
}

function parseUnits(operand: Value): RegoNumber {
  const [[amount, divisor], unit] = amountOf(operand);
  const [top, bottom] =
    unit === 'm' ? [amount, divisor * 1000n] : [amount * multiplierOf(unit), divisor];
  // The interpreter's thousandth is a binary float, so that no amount but 0 comes out whole.
  if (unit === 'm' ? top === 0n : top % bottom === 0n) return new RegoNumber(top / bottom);
  const size = (top < 0n ? -top : top) * 10n ** BigInt(UNIT_PLACES);
  const digits = String((2n * size + bottom) / (2n * bottom)).padStart(UNIT_PLACES + 1, '0');
  return new RegoNumber(
    `${top < 0n ? '-' : ''}${digits.slice(0, -UNIT_PLACES)}.${digits.slice(-UNIT_PLACES)}`,
  );
}

function parseBytes(operand: Value): RegoNumber {
  const [amount, unit] = amountOf(operand);
  const [top, bottom] = toFloat(amount);
  const [bytes, divisor] = toFloat([top * multiplierOf(unit.replace(/(?<=.)b$/i, '')), bottom]);
  return new RegoNumber(bytes / divisor);
}

export const NUMBERS: Builtins = {
  plus: arithmetic(([a, b], [c, d]) => [a * d + c * b, b * d]),
  minus: arithmetic(([a, b], [c, d]) => [a * d - c * b, b * d]),
  mul: arithmetic(([a, b], [c, d]) => [a * c, b * d]),
  div: arithmetic(([a, b], [c, d]) => [a * d, b * c]),
  to_number: (written) => toNumber(text(written)),
  format_int: formatInt,
  'numbers.range_step': (from, to, step) =>
    range(wholeNumber(from), wholeNumber(to), wholeNumber(step)),
  'units.parse': parseUnits,
  'units.parse_bytes': parseBytes,
  'rand.intn'(seed, limit) {
    const size = Math.min(Math.abs(integer(limit)), 2 ** 48 - 1);
    return once(this, `rand ${size} ${text(seed)}`, () => new RegoNumber(size && randomInt(size)));
  },
};
