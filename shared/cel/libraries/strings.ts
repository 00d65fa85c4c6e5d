import { fail } from '../values/errors.ts';
import { func, type Library, method } from '../values/overload.ts';
import type { Run } from '../values/run.ts';
import { type Int, kindOf, type List } from '../values/value.ts';
import { interpolate, quote } from './interpolation.ts';
import { codePointsOf } from './operators.ts';

const SPACE = /\p{White_Space}/u;

function checked(index: Int, length: number): number {
  return index < 0 || index > length ? fail(`index out of range: ${index}`) : Number(index);
}

function substring(text: string, from: Int, to?: Int): string {
  const points = codePointsOf(text);
  if (to !== undefined && from > to) fail(`invalid substring range. start: ${from}, end: ${to}`);
  const part = points.slice(
    checked(from, points.length),
    checked(to ?? points.length, points.length),
  );
  return typeof part === 'string' ? part : part.join('');
}

function charAt(text: string, index: Int): string {
  const points = codePointsOf(text);
  return points[checked(index, points.length)] ?? '';
}

/** Offsets count code points. */
function search(
  text: string,
  wanted: string,
  { from, isBackward }: { from?: Int; isBackward: boolean },
  run: Run,
): Int {
  const { length } = codePointsOf(text);
  if (wanted === '' && from !== undefined) return from;
  if (from !== undefined && from < 0) fail(`index out of range: ${from}`);
  const start = Math.min(Number(from ?? (isBackward ? length : 0)), length);
  if (wanted === '') return start;
  if (from !== undefined && from >= length) return -1;
  // Only the forward search takes linear time.
  if (isBackward) run.charge((text.length * wanted.length) / 1000);
  const unit = substring(text, 0, start).length;
  const found = isBackward ? text.lastIndexOf(wanted, unit) : text.indexOf(wanted, unit);
  return found < 0 ? -1 : codePointsOf(text.slice(0, found)).length;
}

/** At most `most` parts, of which the last holds the rest. A negative number is no limit. */
function split([text, separator, most = -1]: [string, string, Int?], run: Run): string[] {
  const parts = separator === '' ? Array.from(text) : text.split(separator);
  run.charge(parts.length / 4);
  if (most < 0 || most >= parts.length) return parts;
  const whole = Number(most) - 1;
  return whole < 0 ? [] : [...parts.slice(0, whole), parts.slice(whole).join(separator)];
}

function replace([text, old, fresh, most = -1]: [string, string, string, Int?], run: Run): string {
  const parts = old === '' ? ['', ...text, ''] : text.split(old);
  const count = most < 0 ? parts.length - 1 : Math.min(Number(most), parts.length - 1);
  run.charge((count * fresh.length) / 10);
  return [parts.slice(0, count + 1).join(fresh), ...parts.slice(count + 1)].join(old);
}

function join([list, separator = '']: [List, string?], run: Run): string {
  for (const item of list) {
    if (typeof item !== 'string')
      fail(`join: invalid input: ${kindOf(item) === 'int' ? item : kindOf(item)}`);
    run.charge((1 + item.length + separator.length) / 10);
  }
  return list.join(separator);
}

/** Not `trim`, whose idea of a space differs. */
function trim(text: string): string {
  let [start, end] = [0, text.length];
  while (start < end && SPACE.test(text.charAt(start))) start++;
  while (start < end && SPACE.test(text.charAt(end - 1))) end--;
  return text.slice(start, end);
}

const searches = Object.entries({ indexOf: false, lastIndexOf: true }).flatMap(
  ([name, isBackward]) => [
    method(name, ['string', 'string'], 'int', ([text, wanted], run) =>
      search(text, wanted, { isBackward }, run),
    ),
    method(name, ['string', 'string', 'int'], 'int', ([text, wanted, from], run) =>
      search(text, wanted, { from, isBackward }, run),
    ),
  ],
);

export const strings: Library = [
  method('contains', ['string', 'string'], 'bool', ([text, part]) => text.includes(part)),
  ...(['startsWith', 'endsWith'] as const).map((name) =>
    method(name, ['string', 'string'], 'bool', ([text, part], run) => {
      run.charge(part.length / 10);
      return text[name](part);
    }),
  ),
  ...searches,
  method('charAt', ['string', 'int'], 'string', (args) => charAt(...args)),
  method('substring', ['string', 'int'], 'string', (args) => substring(...args)),
  method('substring', ['string', 'int', 'int'], 'string', (args) => substring(...args)),
  method('lowerAscii', ['string'], 'string', ([text]) =>
    text.replace(/[A-Z]+/g, (run) => run.toLowerCase()),
  ),
  method('upperAscii', ['string'], 'string', ([text]) =>
    text.replace(/[a-z]+/g, (run) => run.toUpperCase()),
  ),
  method('trim', ['string'], 'string', ([text]) => trim(text)),
  method('split', ['string', 'string'], 'list(string)', split),
  method('split', ['string', 'string', 'int'], 'list(string)', split),
  method('replace', ['string', 'string', 'string'], 'string', replace),
  method('replace', ['string', 'string', 'string', 'int'], 'string', replace),
  method('join', ['list(string)'], 'string', join),
  method('join', ['list(string)', 'string'], 'string', join),
  method('format', ['string', 'list(dyn)'], 'string', interpolate),
  func('strings.quote', ['string'], 'string', ([text]) => quote(text)),
  func('jsonpatch.escapeKey', ['string'], 'string', ([key]) =>
    key.replaceAll('~', '~0').replaceAll('/', '~1'),
  ),
];
