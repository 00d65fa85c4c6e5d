import type { Macro } from '../syntax/tree.ts';
import { sortByKeys } from '../values/compare.ts';
import { type EvaluationError, fail, noSuchOverload } from '../values/errors.ts';
import {
  type Entry,
  entriesOf,
  identityOf,
  isMap,
  keysOf,
  type MapValue,
  mapOf,
  valueAt,
} from '../values/maps.ts';
import { isList, kindOf, type List, NONE, numeric, Optional, type Value } from '../values/value.ts';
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

interface Range {
  readonly whole: List | MapValue;
  /** A list's items, or a map's keys. */
  readonly members: List;
}

function rangeOf({ subject, hasTwoVariables }: MacroParts, frame: Frame): Range {
  const whole = subject(frame);
  if (isList(whole)) return { whole, members: whole };
  if (!isMap(whole)) notIterable(whole, hasTwoVariables);
  return { whole, members: keysOf(whole, frame.run) };
}

/** Sets the variables for one member, and tells whether it passes the filter. */
function enter(parts: MacroParts, frame: Frame, { whole, members }: Range, at: number): boolean {
  const { slot, hasTwoVariables, filter } = parts;
  const { run, locals } = frame;
  const member = members[at] ?? null;
  run.charge(2);
  locals[slot] = hasTwoVariables && isList(whole) ? at : member;
  if (hasTwoVariables) locals[slot + 1] = isList(whole) ? member : (valueAt(whole, member) ?? null);
  return !filter || truthOf(filter(frame));
}

function quantify(parts: MacroParts, frame: Frame, decisive: boolean): boolean {
  const range = rangeOf(parts, frame);
  let error: EvaluationError | undefined;
  for (let at = 0; at < range.members.length; at++) {
    if (!enter(parts, frame, range, at)) continue;
    const truth = truthOrError(parts.body, frame);
    if (truth === decisive) return decisive;
    if (typeof truth !== 'boolean') error ??= truth;
  }
  if (error) throw error;
  return !decisive;
}

/** What `make` gives for each member's result and first variable, unless that is `undefined`. */
function collect<T>(
  parts: MacroParts,
  frame: Frame,
  make: (result: Value, first: Value) => T | undefined,
): T[] {
  const range = rangeOf(parts, frame);
  const all: T[] = [];
  for (let at = 0; at < range.members.length; at++) {
    if (!enter(parts, frame, range, at)) continue;
    const first = frame.locals[parts.slot] ?? null;
    const made = make(parts.body(frame), first);
    if (made !== undefined) all.push(made);
  }
  return all;
}

function filtered(parts: MacroParts, frame: Frame): Value[] {
  return collect(parts, frame, (result, first) => (truthOf(result) ? first : undefined));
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
  return mapOf(entries.flat());
}

function sorted(parts: MacroParts, frame: Frame): Value {
  const keyed = collect(parts, frame, (key, item): Entry => [key, item]);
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
  transformList: (parts, frame) => collect(parts, frame, (result) => result),
  transformMap: (parts, frame) =>
    mapOf(collect(parts, frame, (result, key): Entry => [key, result])),
  transformMapEntry: merged,
  sortBy: sorted,
  optMap: (parts, frame) => ifPresent(parts, frame, (result) => new Optional(result)),
  optFlatMap: (parts, frame) => ifPresent(parts, frame, (result) => result),
  bind: (parts, frame) => bound(parts, frame, parts.subject(frame)),
};
