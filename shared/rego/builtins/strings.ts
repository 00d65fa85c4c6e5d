import { RegoNumber, type Value } from '../values/value.ts';
import { array, type Builtins, items, noResult, object, text } from './operands.ts';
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

function indexOf(whole: string, part: string): RegoNumber {
  const offset = whole.indexOf(part);
  return new RegoNumber(offset < 0 ? offset : [...whole.slice(0, offset)].length);
}

/** In one pass, in which the first pair that matches wins. An empty text matches between characters. */
function replacePairs(whole: string, pairs: readonly (readonly string[])[]): string {
  let result = '';
  let wasEmpty = false;
  for (let at = 0; at <= whole.length; ) {
    const [old, replacement] =
      pairs.find(([each = '']) => (each ? whole.startsWith(each, at) : !wasEmpty)) ?? [];
    const size = old?.length ?? ((whole.codePointAt(at) ?? 0) > 0xffff ? 2 : 1);
    result += replacement ?? whole.slice(at, at + size);
    wasEmpty = old === '';
    at += size;
  }
  return result;
}

export const STRINGS: Builtins = {
  concat: (delimiter, parts) => items(parts).map(text).join(text(delimiter)),
  indexof: (whole, part) => indexOf(text(whole), text(part) || noResult()),
  replace: (whole, old, replacement) =>
    (old === '' ? ['', ...text(whole), ''] : text(whole).split(text(old))).join(text(replacement)),
  'strings.replace_n': (pairs, whole) =>
    replacePairs(
      text(whole),
      object(pairs).entries.map((pair) => pair.map(text)),
    ),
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
  trace: (note) => typeof note === 'string' || noResult(),
};
