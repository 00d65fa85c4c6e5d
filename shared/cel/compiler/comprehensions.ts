import type { Macro } from '../syntax/tree.ts';
import { sortByKeys } from '../values/compare.ts';
import { type EvaluationError, fail, noSuchOverload } from '../values/errors.ts';
import {
  type Entry,
  entriesOf,
  identityOf,
  isMap,
  keysOf,
  mapOf,
  valueAt,
} from '../values/maps.ts';
import { isList, kindOf, NONE, numeric, Optional, type Value } from '../values/value.ts';
import { type Frame, type Step, truthOf, truthOrError } from './step.ts';

export interface MacroParts {
  readonly subject: Step;
  /** Where its first variable is among the frame's locals. */
  readonly slot: number;
  readonly hasTwoVariables: boolean;
  readonly filter?: Step;
  readonly body: Step;
}

function notIterable(range: Value, hasTwoVariables: boolean): never {
  const kind = range === null ? 'null' : kindOf(range);
  const type = `types.${kind.charAt(0).toUpperCase()}${kind.slice(1)}`;
  return fail(
    hasTwoVariables
      ? `unsupported comprehension range type: ${type}`
      : `got '${type}', expected iterable type`,
  );
}

/** Sets the variables for each member that passes the filter, until `visit` gives true. */
function each(parts: MacroParts, frame: Frame, visit: (first: Value) => unknown): boolean {
  const { slot, hasTwoVariables, filter } = parts;
  const { run, locals } = frame;
  const range = parts.subject(frame);
  if (!isList(range) && !isMap(range)) notIterable(range, hasTwoVariables);
  const members = isList(range) ? range : keysOf(range, run);
  return members.some((member, at) => {
    run.charge(2);
    const first = hasTwoVariables && isList(range) ? at : member;
    locals[slot] = first;
    if (hasTwoVariables)
      locals[slot + 1] = isList(range) ? member : (valueAt(range, member) ?? null);
    return (!filter || truthOf(filter(frame))) && visit(first) === true;
  });
}

function quantify(parts: MacroParts, frame: Frame, decisive: boolean): boolean {
  let error: EvaluationError | undefined;
  const isDecided = each(parts, frame, () => {
    const truth = truthOrError(parts.body, frame);
    if (typeof truth !== 'boolean') error ??= truth;
    return truth === decisive;
  });
  if (!isDecided && error) throw error;
  return isDecided === decisive;
}

function collect<T>(parts: MacroParts, frame: Frame, make: (result: Value, first: Value) => T[]) {
  const all: T[] = [];
  each(parts, frame, (first) => {
    for (const made of make(parts.body(frame), first)) all.push(made);
  });
  return all;
}

function filtered(parts: MacroParts, frame: Frame): Value[] {
  return collect(parts, frame, (result, first) => (truthOf(result) ? [first] : []));
}

function merged(parts: MacroParts, frame: Frame): Value {
  const seen = new Set<unknown>();
  const entries = collect(parts, frame, (result) => {
    const added = isMap(result) ? entriesOf(result, frame.run) : noSuchOverload();
    for (const [key] of added) {
      if (seen.has(identityOf(key)))
        fail(`insert failed: key ${numeric(key) ?? key} already exists`);
      seen.add(identityOf(key));
    }
    return added;
  });
  return mapOf(entries);
}

function sorted(parts: MacroParts, frame: Frame): Value {
  const keyed = collect(parts, frame, (key, item): Entry[] => [[key, item]]);
  return sortByKeys(keyed, frame.run);
}

function bound({ slot, body }: MacroParts, frame: Frame, value: Value): Value {
  frame.run.charge(1);
  frame.locals[slot] = value;
  return body(frame);
}

function ifPresent(parts: MacroParts, frame: Frame, wrap: (result: Value) => Value): Value {
  const given = parts.subject(frame);
  if (!(given instanceof Optional)) fail(`no such overload: hasValue(${kindOf(given)})`);
  return given.value === undefined ? NONE : wrap(bound(parts, frame, given.value));
}

export const MACROS: Record<Macro, (parts: MacroParts, frame: Frame) => Value> = {
  all: (parts, frame) => quantify(parts, frame, false),
  exists: (parts, frame) => quantify(parts, frame, true),
  existsOne: (parts, frame) => filtered(parts, frame).length === 1,
  filter: filtered,
  transformList: (parts, frame) => collect(parts, frame, (result) => [result]),
  transformMap: (parts, frame) =>
    mapOf(collect(parts, frame, (result, key): Entry[] => [[key, result]])),
  transformMapEntry: merged,
  sortBy: sorted,
  optMap: (parts, frame) => ifPresent(parts, frame, (result) => new Optional(result)),
  optFlatMap: (parts, frame) => ifPresent(parts, frame, (result) => result),
  bind: (parts, frame) => bound(parts, frame, parts.subject(frame)),
};
