import { stringifyJson } from '../json/codec.ts';
import type { Violation } from './decision.ts';
import { followField } from './field-path.ts';

export interface Judged {
  readonly object: unknown;
  readonly violations: readonly Violation[];
}

interface Located {
  /** The field, with a list's item known by its name alone. Then the same without the last name. */
  readonly paths: readonly string[];
  readonly message: string;
  readonly value: unknown;
}

/**
 * Whether each violation of `now` has one of its own in `before`. It is the `same` when its item
 * moves in a list, and another when its value changes: 10 replicas too many do not excuse 1,000.
 * Where a repair has left fewer violations, one on an unchanged value may be `reworded`.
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
  const unexplained = pairOff(left.found, left.known, contentNumbers());
  return unexplained.found.length === 0 ? 'reworded' : 'new';
}

function locate({ object, violations }: Judged): Located[] {
  return violations.map(({ field, message }) => {
    const { steps, value } = followField(object, field);
    const path = steps.map(({ key, isItem, name }) => (isItem ? { name } : key));
    // An item may have been given its name by this update, as a Service's port is for a second one.
    const named = steps.findLastIndex(({ name }) => name !== undefined);
    const paths = named < 0 ? [path] : [path, path.with(named, { name: undefined })];
    return { paths: paths.map((each) => JSON.stringify(each)), message, value };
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
