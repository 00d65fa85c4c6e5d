import { RE2JS, RE2JSException } from 're2js';
import { fail } from '../values/errors.ts';
import { func, type Library, method, type Overload } from '../values/overload.ts';
import { Run } from '../values/run.ts';
import type { Int } from '../values/value.ts';

/** Patterns may come from objects, so what is kept of them is bounded. */
const MOST_KEPT = 256;
const LARGEST_KEPT = 10_000;
const kept = new Map<string, RE2JS>();

/** About the size of a pattern's program, which counted repetitions multiply. */
function expandedSize(pattern: string): number {
  const enclosing: number[] = [];
  let [size, last] = [0, 0];
  for (const [token, least, most] of pattern.matchAll(/\\.|\{(\d{1,4}),?(\d{0,4})\}|./gs)) {
    if (token === '(') enclosing.push(size);
    const times = Math.min(1000, Math.max(1, Number(least ?? 1), Number(most ?? 1)));
    size += 1 + last * (times - 1);
    last = token === ')' ? size - (enclosing.pop() ?? 0) : times;
  }
  return size;
}

function compile(pattern: string, run: Run): RE2JS {
  const size = expandedSize(pattern);
  run.charge(5 * size);
  try {
    const regex = RE2JS.compile(pattern);
    if (kept.size >= MOST_KEPT) kept.clear();
    if (size <= LARGEST_KEPT) kept.set(pattern, regex);
    return regex;
  } catch (error) {
    if (!(error instanceof RE2JSException)) throw error;
    return fail(error.message);
  }
}

/** The compiled pattern, with one pass over `text` paid for. */
function regexFor(pattern: string, text: string, run: Run): RE2JS {
  const regex = kept.get(pattern) ?? compile(pattern, run);
  run.charge((text.length * regex.programSize()) / 80);
  return regex;
}

function findAll([text, pattern, most = -1]: [string, string, Int?], run: Run): string[] {
  const matcher = regexFor(pattern, text, run).matcher(text);
  const found: string[] = [];
  for (let end = -1; (most < 0 || found.length < most) && matcher.find(); end = matcher.end()) {
    // Each search may read on to the end of the text before it settles for a short match.
    run.charge(1 + (text.length - matcher.end()) / 50);
    // Go passes over an empty match that touches the one before it.
    if (matcher.end() !== end) found.push(matcher.group() ?? '');
  }
  return found;
}

const matches = ([text, pattern]: [string, string], run: Run) =>
  regexFor(pattern, text, run).test(text);

const vet: Overload['vet'] = ([, pattern]) =>
  typeof pattern === 'string' && regexFor(pattern, '', new Run());

export const regex: Library = [
  func('matches', ['string', 'string'], 'bool', matches),
  method('matches', ['string', 'string'], 'bool', matches),
  method(
    'find',
    ['string', 'string'],
    'string',
    (args, run) => findAll([...args, 1], run)[0] ?? '',
  ),
  method('findAll', ['string', 'string'], 'list(string)', findAll),
  method('findAll', ['string', 'string', 'int'], 'list(string)', findAll),
].map((overload) => ({ ...overload, vet }));
