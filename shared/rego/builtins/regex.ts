// The regular expressions that a module leaves to its host. It runs `regex.match` itself.
import type { Matcher, RE2JS } from 're2js';
import type { Value } from '../values/value.ts';
import { type Builtins, type Evaluation, integer, noResult, parsed, text } from './operands.ts';

/** Patterns can come from objects, so what is kept has a bound. */
const MOST_KEPT = 100;
const kept = new Map<string, RE2JS>();

function using<T>({ library }: Evaluation, operand: Value, work: (regex: RE2JS) => T): T {
  const pattern = text(operand);
  const { RE2JS } = library('re2js');
  const regex = kept.get(pattern) ?? parsed(() => RE2JS.compile(pattern));
  // Out of the cache while it runs, since an interruption could leave its state half written.
  kept.delete(pattern);
  const result = work(regex);
  if (kept.size >= MOST_KEPT) kept.clear();
  kept.set(pattern, regex);
  return result;
}

/** As in Go, an empty match does not count next to the match before it, or inside a character. */
function mapMatches<T>(regex: RE2JS, subject: string, read: (match: Matcher) => T): T[] {
  const results: T[] = [];
  const match = regex.matcher(subject);
  for (let last = -1; match.find(); last = match.end()) {
    const isInside = (subject.codePointAt(match.end() - 1) ?? 0) > 0xffff;
    if (match.end() !== last && !isInside) results.push(read(match));
  }
  return results;
}

function expand(template: string, match: Matcher): string {
  return template.replace(/\$(?:\$|(\w+)|\{(\w+)\})/g, (_, bare?: string, braced?: string) => {
    const name = bare ?? braced;
    if (name === undefined) return '$';
    const group = /^(0|[1-9]\d*)$/.test(name) ? Number(name) : match.pattern().namedGroups()[name];
    return (typeof group === 'number' && group <= match.groupCount() && match.group(group)) || '';
  });
}

function replace(regex: RE2JS, subject: string, template: string): string {
  let copied = 0;
  const pieces = mapMatches(regex, subject, (match) => {
    const before = subject.slice(copied, match.start());
    copied = match.end();
    return before + expand(template, match);
  });
  return pieces.join('') + subject.slice(copied);
}

function split(regex: RE2JS, subject: string): string[] {
  if (subject === '' && regex.pattern() !== '') return [''];
  const spans = mapMatches(regex, subject, (match) => ({ start: match.start(), end: match.end() }));
  const pieces = spans.flatMap(({ start, end }, at) =>
    end === 0 ? [] : [subject.slice(spans[at - 1]?.end, start)],
  );
  const last = spans.at(-1);
  return last?.start === subject.length ? pieces : [...pieces, subject.slice(last?.end)];
}

/** What stands between the outermost delimiters is a regular expression, and the rest is text. */
function patternOf(template: string, start: string, end: string): string {
  if (start.length !== 1 || end.length !== 1) noResult();
  let [pattern, depth] = ['', 0];
  for (const character of template) {
    const before = depth;
    depth += character === start ? 1 : -Number(character === end);
    pattern += spelled(character, before > 0, depth > 0);
    if (depth < 0) noResult();
  }
  return depth === 0 ? `^${pattern}$` : noResult();
}

function spelled(character: string, wasInside: boolean, isInside: boolean): string {
  if (wasInside) return isInside ? character : ')';
  return isInside ? '(' : character.replace(/[\\.+*?()|[\]{}^$]/, '\\$&');
}

export const REGEX: Builtins = {
  'regex.replace'(subject, pattern, template) {
    return using(this, pattern, (regex) => replace(regex, text(subject), text(template)));
  },
  'regex.split'(pattern, subject) {
    return using(this, pattern, (regex) => split(regex, text(subject)));
  },
  'regex.find_n'(pattern, subject, most) {
    const found = using(this, pattern, (regex) =>
      mapMatches(regex, text(subject), (match) => match.group()),
    );
    return integer(most) < 0 ? found : found.slice(0, integer(most));
  },
  'regex.template_match'(template, subject, start, end) {
    const pattern = patternOf(text(template), text(start), text(end));
    return using(this, pattern, (regex) => regex.test(text(subject)));
  },
};
