import { compare } from '../values/compare.ts';
import { fail, noSuchOverload } from '../values/errors.ts';
import { func, type Library } from '../values/overload.ts';
import type { Run } from '../values/run.ts';
import {
  double,
  int,
  isList,
  type List,
  numberOf,
  numeric,
  UINT,
  type Value,
} from '../values/value.ts';

const MOST_ARGUMENTS = 16;

const extremes = Object.entries({ 'math.least': -1, 'math.greatest': 1 }).flatMap(
  ([name, wanted]) => {
    const call = (args: List, run: Run): Value => {
      const numbers = args.length === 1 && isList(args[0]) ? args[0] : args;
      if (numbers.length === 0) fail(`${name}(list) argument must not be empty`);
      run.charge(numbers.length);
      if (numbers.some((item) => numeric(item) === undefined)) noSuchOverload();
      return numbers.reduce((best, item) => (compare(item, best, run) === wanted ? item : best));
    };
    return Array.from({ length: MOST_ARGUMENTS }, (_, at) =>
      func(name, Array<string>(at + 1).fill('dyn'), 'dyn', call),
    );
  },
);

const { ceil, floor, trunc, abs, sign, sqrt } = Math;
export const roundHalfAway = (value: number) => sign(value) * Math.round(abs(value));

const BITWISE: Record<string, (left: bigint, right: bigint) => bigint> = {
  bitAnd: (left, right) => left & right,
  bitOr: (left, right) => left | right,
  bitXor: (left, right) => left ^ right,
};
const SHIFTS: typeof BITWISE = {
  bitShiftLeft: (bits, places) => bits << places,
  bitShiftRight: (bits, places) => BigInt.asUintN(64, bits) >> places,
};

const signed = (bits: bigint) => int(BigInt.asIntN(64, bits));
const unsigned = (bits: bigint) => UINT.of(BigInt.asUintN(64, bits));

export const math: Library = [
  ...extremes,
  ...Object.entries({ ceil, floor, round: roundHalfAway, trunc, abs, sign, sqrt }).map(
    ([name, apply]) =>
      func(`math.${name}`, ['double'], 'double', ([value]) => double(apply(numberOf(value)))),
  ),
  ...['int', 'uint'].map((type) =>
    func('math.sqrt', [type], 'double', ([value]) => double(sqrt(Number(numeric(value))))),
  ),
  func('math.abs', ['int'], 'int', ([value]) => (value < 0 ? int(-BigInt(value)) : value)),
  func('math.abs', [UINT], UINT, ([value]) => value),
  func('math.sign', ['int'], 'int', ([value]) => sign(Number(value))),
  func('math.sign', [UINT], UINT, ([{ value }]) => UINT.of(value > 0n ? 1n : 0n)),
  func('math.isNaN', ['double'], 'bool', ([value]) => Number.isNaN(value)),
  func('math.isInf', ['double'], 'bool', ([value]) => abs(numberOf(value)) === Infinity),
  func('math.isFinite', ['double'], 'bool', ([value]) => Number.isFinite(numberOf(value))),
  func('math.bitNot', ['int'], 'int', ([value]) => signed(~BigInt(value))),
  func('math.bitNot', [UINT], UINT, ([{ value }]) => unsigned(~value)),
  ...Object.entries(BITWISE).flatMap(([name, apply]) => [
    func(`math.${name}`, ['int', 'int'], 'int', ([a, b]) => signed(apply(BigInt(a), BigInt(b)))),
    func(`math.${name}`, [UINT, UINT], UINT, ([a, b]) => unsigned(apply(a.value, b.value))),
  ]),
  ...Object.entries(SHIFTS).flatMap(([name, apply]) => {
    const shift = (bits: bigint, places: number) =>
      places < 0
        ? fail(`math.${name}() negative offset: ${places}`)
        : apply(bits, BigInt(Math.min(places, 64)));
    return [
      func(`math.${name}`, ['int', 'int'], 'int', ([a, b]) => signed(shift(BigInt(a), Number(b)))),
      func(`math.${name}`, [UINT, 'int'], UINT, ([a, b]) => unsigned(shift(a.value, Number(b)))),
    ];
  }),
];
