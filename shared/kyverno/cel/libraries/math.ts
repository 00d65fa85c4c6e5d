// CEL's math extension without its bit operations, and Kyverno's rounding to a precision.
import { double, fail, func, type Library, type Value } from '../../../cel/index.ts';
import { int, isList, numberOf, numeric } from '../../../cel/values/value.ts';

const MOST_COMPARED = 8;

const magnitudeOf = (value: Value) => numeric(value) ?? fail('math takes only numbers');

/** Halves go away from zero, as in Go. */
const round = (value: number) => Math.sign(value) * Math.round(Math.abs(value));

function extreme(name: string, beats: (one: number | bigint, other: number | bigint) => boolean) {
  return Array.from({ length: MOST_COMPARED }, (_, at) =>
    func(name, Array<'dyn'>(at + 1).fill('dyn'), 'dyn', (args, run) => {
      const [first] = args;
      const values = args.length === 1 && isList(first) ? first : args;
      run.charge(values.length);
      return values.reduce<Value>(
        (best, value) => (beats(magnitudeOf(value), magnitudeOf(best)) ? value : best),
        values[0] ?? fail(`${name} needs a number`),
      );
    }),
  );
}

const { ceil, floor, trunc, abs, sign } = Math;

export const math: Library = [
  ...Object.entries({ ceil, floor, trunc, abs, sign, round }).map(([name, apply]) =>
    func(`math.${name}`, ['double'], 'double', ([value]) => double(apply(numberOf(value)))),
  ),
  func('math.abs', ['int'], 'int', ([value]) => int(value < 0 ? -BigInt(value) : BigInt(value))),
  func('math.sign', ['int'], 'int', ([value]) => sign(Number(value))),
  func('math.sqrt', ['dyn'], 'double', ([value]) => double(Math.sqrt(Number(magnitudeOf(value))))),
  func('math.round', ['dyn', 'int'], 'double', ([value, places]) => {
    const [given, scale] = [Number(magnitudeOf(value)), 10 ** abs(Number(places))];
    return double(places < 0 ? round(given / scale) * scale : round(given * scale) / scale);
  }),
  ...extreme('math.greatest', (one, other) => one > other),
  ...extreme('math.least', (one, other) => one < other),
];
