import { RegoNumber, type Value } from '../values/value.ts';
import { array, type Builtins, items, noResult, text } from './operands.ts';
import { sprintf } from './sprintf.ts';

function texts(operand: Value): string[] {
  return typeof operand === 'string' ? [operand] : items(operand).map(text);
}

function anyPair(
  left: Value,
  right: Value,
  test: (whole: string, part: string) => boolean,
): boolean {
  const [wholes, parts] = [texts(left), texts(right)];
  return wholes.some((whole) => parts.some((part) => test(whole, part)));
}

/** In code points. Occurrences may overlap. */
function indexesOf(whole: string, part: string): RegoNumber[] {
  const indexes: RegoNumber[] = [];
  let [offset, index] = [0, 0];
  for (const character of whole) {
    if (whole.startsWith(part, offset)) indexes.push(new RegoNumber(index));
    offset += character.length;
    index++;
  }
  return indexes;
}

export const STRINGS: Builtins = {
  sprintf: (format, values) => sprintf(text(format), array(values)),
  'strings.any_prefix_match': (search, base) =>
    anyPair(search, base, (whole, part) => whole.startsWith(part)),
  'strings.any_suffix_match': (search, base) =>
    anyPair(search, base, (whole, part) => whole.endsWith(part)),
  'strings.count': (whole, part) =>
    new RegoNumber(
      part === '' ? [...text(whole)].length + 1 : text(whole).split(text(part)).length - 1,
    ),
  indexof_n: (whole, part) => indexesOf(text(whole), text(part) || noResult()),
  'glob.quote_meta': (pattern) => text(pattern).replace(/[*?\\[\]{}]/g, '\\$&'),
  trace: (note) => typeof note === 'string' || noResult(),
};
