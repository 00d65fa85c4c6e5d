import { stringifyJson } from '../json/codec.ts';
import type { Violation } from './decision.ts';
import { followField } from './field-path.ts';

export interface Judged {
  readonly object: unknown;
  readonly violations: readonly Violation[];
}

interface Located extends Violation {
  /** The field, with a list's item known by its name alone. Then the same without the last name. */
  readonly paths: readonly string[];
  readonly value: unknown;
}

/** A policy puts a violation here when no field is to blame, so the value says nothing about it. */
const CATCH_ALL = ['', 'metadata.name'];

/**
 * Whether each violation of `now` has one of its own in `before`. It is the `same` when its item
 * moves in a list, and another when its value changes: 10 replicas too many do not excuse 1,000.
 * One that a repair of another has left behind may be `reworded`.
 */
export function matchViolations(now: Judged, before: Judged): 'same' | 'reworded' | 'new' {
  const [found, known] = [locate(now), locate(before)];
  // A map or a list changes for reasons that have nothing to do with the violation.
  const left = pairOff(found, known, ({ message, value }) => [
    message,
    typeof value === 'object' ? null : value,
  ]);
  if (left.found.length === 0) return 'same';
  if (found.length >= known.length) return 'new';
  const [countNow, countBefore] = [countsAtFields(found), countsAtFields(known)];
  const canBeTold = (one: Located) =>
    one.offence === undefined
      ? countBefore(one) === 1 && one.value !== undefined && !CATCH_ALL.includes(one.field)
      : countNow(one) < countBefore(one);
  if (!left.found.every(canBeTold)) return 'new';
  const contentOf = contentNumbers();
  const unexplained = pairOff(left.found, left.known, (one) => one.offence ?? contentOf(one));
  return unexplained.found.length === 0 ? 'reworded' : 'new';
}

function countsAtFields(all: readonly Located[]): (one: Located) => number {
  const counts = new Map<string | undefined, number>();
  for (const { paths } of all) counts.set(paths[0], (counts.get(paths[0]) ?? 0) + 1);
  return ({ paths }) => paths.map((path) => counts.get(path)).find(Boolean) ?? 0;
}

function locate({ object, violations }: Judged): Located[] {
  return violations.map((violation) => {
    const { steps, value } = followField(object, violation.field);
    const path = steps.map(({ key, isItem, name }) => (isItem ? { name } : key));
    // An item may have been given its name by this update, as a Service's port is for a second one.
    const named = steps.findLastIndex(({ name }) => name !== undefined);
    const paths = named < 0 ? [path] : [path, path.with(named, { name: undefined })];
    return { ...violation, paths: paths.map((each) => JSON.stringify(each)), value };
  });
}

/** Those of each side that have no partner at the same field with the same `detail`. */
function pairOff(found: Located[], known: Located[], detail: (one: Located) => unknown) {
  const keysOf = (one: Located) => one.paths.map((path) => stringifyJson([path, detail(one)]));
  const waiting = new Map<string | undefined, Located[]>();
  for (const one of known) {
    const [key] = keysOf(one);
    const alike = waiting.get(key) ?? [];
    waiting.set(key, alike);
    alike.push(one);
  }
  const unpaired = found.filter((one) => !keysOf(one).some((key) => waiting.get(key)?.pop()));
  return { found: unpaired, known: [...waiting.values()].flat() };
}

/** Numbers values by their content, so that a large one with many violations is read only once. */
function contentNumbers(): (one: Located) => number {
  const [byValue, byText] = [new Map<unknown, number>(), new Map<string, number>()];
  return ({ value }) => {
    const known = byValue.get(value);
    if (known !== undefined) return known;
    const text = stringifyJson([value]);
    const number = byText.get(text) ?? byText.size;
    byText.set(text, number);
    byValue.set(value, number);
    return number;
  };
}
