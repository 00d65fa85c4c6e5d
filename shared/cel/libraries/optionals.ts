import { fail, noSuchOverload } from '../values/errors.ts';
import { isMap, keysOf } from '../values/maps.ts';
import { func, type Library, method } from '../values/overload.ts';
import type { Run } from '../values/run.ts';
import { DURATION } from '../values/time.ts';
import {
  BYTES,
  isList,
  type List,
  NONE,
  numeric,
  Optional,
  Struct,
  type Value,
} from '../values/value.ts';

const OPTIONAL = 'optional_type(T)';

function isZero(value: Value, run: Run): boolean {
  if (isList(value)) return value.length === 0;
  if (isMap(value)) return keysOf(value, run).length === 0;
  if (value instanceof Struct) return isZero(value.fields, run);
  if (BYTES.holds(value)) return value.value.length === 0;
  return !(DURATION.holds(value) ? value.value : (numeric(value) ?? value)) && !Number.isNaN(value);
}

function unwrap([list]: [List], run: Run): Value {
  run.charge(list.length);
  return list
    .map((item) =>
      item instanceof Optional ? item.value : fail('no such overload: optional.unwrap(list)'),
    )
    .filter((value) => value !== undefined);
}

export const optionals: Library = [
  func('optional.of', ['T'], OPTIONAL, ([value]) => new Optional(value)),
  func('optional.none', [], OPTIONAL, () => NONE),
  func('optional.ofNonZeroValue', ['T'], OPTIONAL, ([value], run) =>
    isZero(value, run) ? NONE : new Optional(value),
  ),
  func('optional.unwrap', [`list(${OPTIONAL})`], 'list(T)', unwrap),
  method('unwrapOpt', [`list(${OPTIONAL})`], 'list(T)', unwrap),
  method('hasValue', [OPTIONAL], 'bool', ([{ value }]) => value !== undefined),
  method('value', [OPTIONAL], 'T', ([{ value }]) =>
    value === undefined ? fail('optional.none() dereference') : value,
  ),
  // These two are declared for their types. They are evaluated as operators, which short-circuit.
  method('or', [OPTIONAL, OPTIONAL], OPTIONAL, noSuchOverload),
  method('orValue', [OPTIONAL, 'T'], 'T', noSuchOverload),
  method('first', ['list(T)'], OPTIONAL, ([list]) => new Optional(list[0])),
  method('last', ['list(T)'], OPTIONAL, ([list]) => new Optional(list.at(-1))),
];
