import { compare, equal, sortByKeys } from '../values/compare.ts';
import { fail, noSuchOverload } from '../values/errors.ts';
import { func, type Library, method } from '../values/overload.ts';
import type { Run } from '../values/run.ts';
import { DURATION, duration } from '../values/time.ts';
import {
  double,
  type Int,
  int,
  isList,
  kindOf,
  type List,
  numeric,
  UINT,
  uint,
  type Value,
} from '../values/value.ts';

const holds = (list: List, wanted: Value, run: Run) =>
  list.some((item) => equal(wanted, item, run));
const holdsAll = (list: List, wanted: List, run: Run) =>
  wanted.every((item) => holds(list, item, run));

/** A method of one list that visits each item once. */
function overItems(name: string, result: string, call: (list: List, run: Run) => Value) {
  return method(name, ['list(T)'], result, ([list], run) => {
    run.charge(list.length);
    return call(list, run);
  });
}

function extreme(name: string, wanted: number) {
  return overItems(name, 'T', (list, run) =>
    list.length === 0
      ? fail(`${name} called on empty list`)
      : list.reduce((best, item) => (compare(item, best, run) === wanted ? item : best)),
  );
}

function add(left: Value, right: Value): Value {
  if (kindOf(left) !== kindOf(right)) noSuchOverload();
  if (DURATION.holds(left) && DURATION.holds(right)) return duration(left.value + right.value);
  const [first, second] = [numeric(left) ?? noSuchOverload(), numeric(right) ?? noSuchOverload()];
  if (kindOf(left) === 'double') return double(Number(first) + Number(second));
  return (UINT.holds(left) ? uint : int)(BigInt(first) + BigInt(second));
}

function sum(list: List): Value {
  const [first = 0] = list;
  if (numeric(first) === undefined && !DURATION.holds(first)) fail('no such overload: sum(list)');
  return list.slice(1).reduce(add, first);
}

function slice([list, from, to]: [List, Int, Int], run: Run): List {
  const refuse = (reason: string) => fail(`cannot slice(${from}, ${to}), ${reason}`);
  if (from < 0 || to < 0) refuse('negative indexes not supported');
  if (from > to) refuse('start index must be less than or equal to end index');
  if (to > list.length) refuse(`list is length ${list.length}`);
  run.charge((Number(to) - Number(from)) / 4);
  return list.slice(Number(from), Number(to));
}

function flatten([list, depth = 1]: [List, Int?], run: Run): List {
  if (depth < 0) fail('level must be non-negative');
  run.charge(list.length);
  return list.flatMap((item) =>
    isList(item) && depth > 0 ? flatten([item, Number(depth) - 1], run) : [item],
  );
}

function distinct(list: List, run: Run): List {
  const unique: Value[] = [];
  for (const item of list) if (!holds(unique, item, run)) unique.push(item);
  return unique;
}

/** Kubernetes' own list library, and CEL's lists and sets extensions. */
export const lists: Library = [
  overItems('isSorted', 'bool', (list, run) =>
    list.every((item, at) => at === 0 || compare(list[at - 1] ?? null, item, run) <= 0),
  ),
  overItems('sum', 'T', sum),
  extreme('min', -1),
  extreme('max', 1),
  method('indexOf', ['list(T)', 'T'], 'int', ([list, wanted], run) =>
    list.findIndex((item) => equal(item, wanted, run)),
  ),
  method('lastIndexOf', ['list(T)', 'T'], 'int', ([list, wanted], run) =>
    list.findLastIndex((item) => equal(item, wanted, run)),
  ),
  method('slice', ['list(T)', 'int', 'int'], 'list(T)', slice),
  method('flatten', ['list(list(T))'], 'list(T)', flatten),
  method('flatten', ['list(dyn)', 'int'], 'list(dyn)', flatten),
  overItems('distinct', 'list(T)', distinct),
  overItems('reverse', 'list(T)', (list) => list.toReversed()),
  overItems('sort', 'list(T)', (list, run) =>
    sortByKeys(
      list.map((item) => [item, item]),
      run,
    ),
  ),
  func('lists.range', ['int'], 'list(int)', ([count], run) => {
    const length = Math.max(0, Number(count));
    run.charge(length);
    return Array.from({ length }, (_, at) => at);
  }),
  func('sets.contains', ['list(T)', 'list(T)'], 'bool', ([list, part], run) =>
    holdsAll(list, part, run),
  ),
  func(
    'sets.equivalent',
    ['list(T)', 'list(T)'],
    'bool',
    ([left, right], run) => holdsAll(left, right, run) && holdsAll(right, left, run),
  ),
  func(
    'sets.intersects',
    ['list(T)', 'list(T)'],
    'bool',
    ([left, right], run) => right.length > 0 && left.some((item) => holds(right, item, run)),
  ),
];
