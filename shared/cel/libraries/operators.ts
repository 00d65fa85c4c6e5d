import { compare, equal, ORDERED_KINDS } from '../values/compare.ts';
import { fail } from '../values/errors.ts';
import { keysOf, valueAt } from '../values/maps.ts';
import { func, type Library, method } from '../values/overload.ts';
import { DURATION, duration, TIMESTAMP, timestamp } from '../values/time.ts';
import { BYTES, double, type Int, int, numberOf, UINT, uint } from '../values/value.ts';

interface Arithmetic {
  readonly exact: (left: bigint, right: bigint) => bigint;
  readonly rounded?: (left: number, right: number) => number;
}

const ARITHMETIC: Record<string, Arithmetic> = {
  '_+_': { exact: (a, b) => a + b, rounded: (a, b) => a + b },
  '_-_': { exact: (a, b) => a - b, rounded: (a, b) => a - b },
  '_*_': { exact: (a, b) => a * b, rounded: (a, b) => a * b },
  '_/_': {
    exact: (a, b) => (b === 0n ? fail('division by zero') : a / b),
    rounded: (a, b) => a / b,
  },
  '_%_': { exact: (a, b) => (b === 0n ? fail('modulus by zero') : remainder(a, b)) },
};

/** The remainder overflows where the quotient does. */
function remainder(left: bigint, right: bigint): bigint {
  return left === -(2n ** 63n) && right === -1n ? fail('integer overflow') : left % right;
}

const arithmetic = Object.entries(ARITHMETIC).flatMap(([name, { exact, rounded }]) => [
  func(name, [UINT, UINT], UINT, ([a, b]) => uint(exact(a.value, b.value))),
  ...(rounded
    ? [
        func(name, ['double', 'double'], 'double', ([a, b]) =>
          double(rounded(numberOf(a), numberOf(b))),
        ),
      ]
    : []),
  func(name, ['int', 'int'], 'int', ([a, b]) => int(exact(BigInt(a), BigInt(b)))),
]);

const NUMBERS = ['uint', 'double', 'int'];
const COMPARABLE = [
  ...ORDERED_KINDS.filter((kind) => !NUMBERS.includes(kind)).map((kind) => [kind, kind] as const),
  ...NUMBERS.flatMap((left) => NUMBERS.map((right) => [left, right] as const)),
];
const RELATIONS = { '_<_': [-1], '_<=_': [-1, 0], '_>_': [1], '_>=_': [0, 1] };

const relations = Object.entries(RELATIONS).flatMap(([name, orders]) =>
  COMPARABLE.map((pair) =>
    func(name, pair, 'bool', ([a, b], run) => orders.includes(compare(a, b, run))),
  ),
);

const SURROGATE = /[\ud800-\udbff]/;

/** A string as something that is indexed by code point. */
export function codePointsOf(text: string): string | string[] {
  return SURROGATE.test(text) ? Array.from(text) : text;
}

const sizes = [func, method].flatMap((declare) => [
  declare('size', [BYTES], 'int', ([bytes]) => bytes.value.length),
  declare('size', ['map(K, V)'], 'int', ([map], run) => keysOf(map, run).length),
  declare('size', ['string'], 'int', ([text], run) => {
    run.charge(text.length / (SURROGATE.test(text) ? 10 : 100));
    return codePointsOf(text).length;
  }),
  declare('size', ['list(T)'], 'int', ([list]) => list.length),
]);

const negated = (value: Int) => int(-BigInt(value));

export const operators: Library = [
  func('_+_', [TIMESTAMP, DURATION], TIMESTAMP, ([a, b]) => timestamp(a.value + b.value)),
  func('_+_', [DURATION, TIMESTAMP], TIMESTAMP, ([a, b]) => timestamp(a.value + b.value)),
  func('_+_', [DURATION, DURATION], DURATION, ([a, b]) => duration(a.value + b.value)),
  func('_-_', [TIMESTAMP, DURATION], TIMESTAMP, ([a, b]) => timestamp(a.value - b.value)),
  func('_-_', [TIMESTAMP, TIMESTAMP], DURATION, ([a, b]) => duration(a.value - b.value)),
  func('_-_', [DURATION, DURATION], DURATION, ([a, b]) => duration(a.value - b.value)),
  func('_+_', [BYTES, BYTES], BYTES, ([a, b]) => BYTES.of(Buffer.concat([a.value, b.value]))),
  ...arithmetic,
  func('_+_', ['list(T)', 'list(T)'], 'list(T)', ([a, b], run) => {
    run.charge((a.length + b.length) / 4);
    if (b.length === 0) return a;
    return a.length === 0 ? b : a.concat(b);
  }),
  func('_+_', ['string', 'string'], 'string', ([a, b]) => a + b),
  func('-_', ['double'], 'double', ([value]) => double(-numberOf(value))),
  func('-_', ['int'], 'int', ([value]) => negated(value)),
  func('!_', ['bool'], 'bool', ([value]) => !value),
  func('_==_', ['T', 'T'], 'bool', ([a, b], run) => equal(a, b, run)),
  func('_!=_', ['T', 'T'], 'bool', ([a, b], run) => !equal(a, b, run)),
  ...relations,
  func('@in', ['K', 'map(K, V)'], 'bool', ([key, map], run) => {
    if (typeof key === 'string') run.charge(key.length / 100);
    return valueAt(map, key) !== undefined;
  }),
  func('@in', ['T', 'list(T)'], 'bool', ([wanted, list], run) =>
    list.some((item) => equal(wanted, item, run)),
  ),
  ...sizes,
];
