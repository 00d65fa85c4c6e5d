import { parseQuantity } from '../../kubernetes/quantity.ts';
import { order } from '../values/compare.ts';
import { fail } from '../values/errors.ts';
import { func, type Library, method } from '../values/overload.ts';
import { double, type Int, int, OpaqueType } from '../values/value.ts';
import { comparisons, parsers } from './parsed-types.ts';

interface Quantity {
  readonly billionths: bigint;
  /**
   * The power of ten that the server counts it in; none if it needs a big number. It shows:
   * `1000m` and `1.5Gi` are not integers there.
   */
  readonly scale?: number;
}

const BILLION = 10n ** 9n;
const PATTERN = "'^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'";

const QUANTITY = new OpaqueType<Quantity>('kubernetes.Quantity', {
  equals: (left, right) => left.billionths === right.billionths,
});

function parse(text: string): Quantity {
  const billionths = text === text.trim() ? parseQuantity(text) : undefined;
  if (billionths !== undefined) return { billionths, scale: scaleOf(text) };
  return /^[-+]?\d*(\.\d*)?[eEinumkKMGTP]+[-+]?\d*$/.test(text)
    ? fail("unable to parse quantity's suffix")
    : fail(`quantities must match the regular expression ${PATTERN}`);
}

function scaleOf(text: string): number | undefined {
  const [, whole = '', fraction = '', suffix = ''] = /^[-+]?0*(\d*)\.?(\d*)(.*)/.exec(text) ?? [];
  const wholeDigits = Math.max(1, whole.length);
  if (suffix.endsWith('i')) {
    return !fraction && wholeDigits + 3 * ' KMGTPE'.indexOf(suffix.charAt(0)) < 15 ? 0 : undefined;
  }
  const power =
    suffix.length > 1 ? Number(suffix.slice(1)) : 3 * 'num kMGTPE'.indexOf(suffix || ' ') - 9;
  const scale = power - fraction.length;
  return wholeDigits + fraction.length <= 18 && scale >= -9 ? scale : undefined;
}

function plus(left: Quantity, right: Quantity): Quantity {
  const billionths = left.billionths + right.billionths;
  if (left.scale === undefined || right.scale === undefined) return { billionths };
  if (right.billionths === 0n) return left;
  return left.billionths === 0n ? right : { billionths, scale: Math.min(left.scale, right.scale) };
}

function integerOf({ billionths, scale = -1 }: Quantity): Int | undefined {
  const whole = billionths / BILLION;
  return scale >= 0 && BigInt.asIntN(64, whole) === whole ? int(whole) : undefined;
}

function approximate({ billionths, scale = -9 }: Quantity): number {
  return Number(billionths / 10n ** BigInt(scale + 9)) * Number(`1e${scale}`);
}

const sums = Object.entries({ add: 1n, sub: -1n }).flatMap(([name, sign]) => [
  method(name, [QUANTITY, QUANTITY], QUANTITY, ([left, { value }]) =>
    QUANTITY.of(plus(left.value, { ...value, billionths: sign * value.billionths })),
  ),
  method(name, [QUANTITY, 'int'], QUANTITY, ([left, whole]) =>
    QUANTITY.of(plus(left.value, { billionths: sign * BigInt(whole) * BILLION, scale: 0 })),
  ),
]);

export const quantities: Library = [
  ...parsers(QUANTITY, ['quantity', 'isQuantity'], parse),
  ...comparisons(QUANTITY, (left, right) => order(left.billionths, right.billionths)),
  ...sums,
  ...[func, method].map((declare) =>
    declare('sign', [QUANTITY], 'int', ([{ value }]) => order(value.billionths, 0n)),
  ),
  method('isInteger', [QUANTITY], 'bool', ([{ value }]) => integerOf(value) !== undefined),
  method(
    'asInteger',
    [QUANTITY],
    'int',
    ([{ value }]) => integerOf(value) ?? fail('cannot convert value to integer'),
  ),
  method('asApproximateFloat', [QUANTITY], 'double', ([{ value }]) => double(approximate(value))),
];
