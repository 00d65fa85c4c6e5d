// What quantities, versions, URLs and addresses have in common.
import { isAbsorbable } from '../values/errors.ts';
import { func, type Library, method } from '../values/overload.ts';
import type { OpaqueType } from '../values/value.ts';

export function succeeds(attempt: () => unknown): boolean {
  try {
    attempt();
    return true;
  } catch (error) {
    if (!isAbsorbable(error)) throw error;
    return false;
  }
}

/** Parsing is several steps' work even on a short text, and so is failing to. */
const COST_OF_PARSING = 5;

/** A pair such as `url(text)` and `isURL(text)`. */
export function parsers<T>(
  type: OpaqueType<T>,
  [name, test]: readonly [string, string],
  parse: (text: string) => T,
): Library {
  return [
    func(name, ['string'], type, ([text], run) => {
      run.charge(COST_OF_PARSING);
      return type.of(parse(text));
    }),
    func(test, ['string'], 'bool', ([text], run) => {
      run.charge(COST_OF_PARSING);
      return succeeds(() => parse(text));
    }),
  ];
}

export function comparisons<T>(
  type: OpaqueType<T>,
  compare: (left: T, right: T) => number,
): Library {
  return [
    method('compareTo', [type, type], 'int', ([a, b]) => compare(a.value, b.value)),
    method('isLessThan', [type, type], 'bool', ([a, b]) => compare(a.value, b.value) < 0),
    method('isGreaterThan', [type, type], 'bool', ([a, b]) => compare(a.value, b.value) > 0),
  ];
}

/** The text before the first `mark`, and what follows it, if there is one. */
export function cut(text: string, mark: string): [string, string?] {
  const at = text.indexOf(mark);
  return at < 0 ? [text] : [text.slice(0, at), text.slice(at + 1)];
}
