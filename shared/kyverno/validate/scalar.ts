import { isNumber, numberIn, order } from '../values/scalars.ts';
import { type Test, textPattern } from '../values/text-pattern.ts';

/** A leaf of a pattern. Null asks for a value that is absent or empty. */
export function compileScalar(pattern: unknown): Test {
  if (typeof pattern === 'string') return textPattern(pattern);
  if (pattern === null) return (value) => !value;
  if (!isNumber(pattern)) return (value) => value === pattern;
  return (value) => {
    const found = numberIn(value);
    return found !== undefined && order(found, pattern) === 0;
  };
}
