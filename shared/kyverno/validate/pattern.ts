// An overlay pattern, with its anchors.
import { isRecord, ownValue } from '../../json/values.ts';
import type { Fields } from '../model/result.ts';
import { type AnchoredKey, readKey } from '../values/anchor.ts';
import { hasWildcard, matchesWildcard } from '../values/wildcard.ts';
import { compileScalar } from './scalar.ts';

/** Why a value does not simply match. With `skips`, a condition is not met and nothing is asked. */
export interface Miss {
  readonly skips?: 'condition' | 'global';
  /** Below the value, such as `spec/containers/0/`. */
  readonly path: string;
}

export type Matcher = (value: unknown) => Miss | undefined;

const HERE: Miss = { path: '' };
const UNMET: Miss = { skips: 'condition', path: '' };

function below(key: string | number, miss: Miss | undefined): Miss | undefined {
  return !miss || miss.skips ? miss : { path: `${key}/${miss.path}` };
}

/** `name` is the key under which the pattern stands. */
export function compilePattern(pattern: unknown, name = ''): Matcher {
  if (isRecord(pattern)) return compileMap(pattern, name === 'labels' || name === 'annotations');
  if (Array.isArray(pattern)) return compileList(pattern);
  const test = compileScalar(pattern);
  return (value) => ((Array.isArray(value) ? value.every(test) : test(value)) ? undefined : HERE);
}

/** The first item is the pattern for every element. It is skipped only if it is for all of them. */
function compileList(pattern: unknown[]): Matcher {
  const [first] = pattern;
  if (first === undefined) return () => HERE;
  const items = (Array.isArray(first) ? pattern : [first]).map((item) => compilePattern(item));
  const [every] = items as [Matcher];
  if (typeof first !== 'object' || first === null) {
    return (value) => (Array.isArray(value) ? every(value) : HERE);
  }
  const matchAt = (element: unknown, at: number) =>
    below(at, Array.isArray(first) ? items[at]?.(element) : every(element));
  return (value) =>
    Array.isArray(value) && value.length >= (Array.isArray(first) ? items.length : 0)
      ? unlessAllSkip(value, matchAt)
      : HERE;
}

function unlessAllSkip<T>(items: readonly T[], match: (item: T, at: number) => Miss | undefined) {
  let skipped: Miss | undefined;
  let hasApplied = false;
  for (let at = 0; at < items.length; at++) {
    const miss = match(items[at] as T, at);
    if (!miss) hasApplied = true;
    else if (miss.skips) skipped = miss;
    else return miss;
  }
  return hasApplied ? undefined : skipped;
}

type MemberMatcher = (map: Fields) => Miss | undefined;

/** Conditions come first, then the other anchors, then members with anchors below them. */
function compileMap(pattern: Fields, hasWildKeys: boolean): Matcher {
  const members = Object.keys(pattern)
    .sort()
    .map((written) => {
      const key = readKey(written);
      const match = compileMember(key, pattern[written], hasWildKeys && hasWildcard(key.key));
      return { anchor: key.anchor, match, isDeep: hasAnchors(pattern[written]) };
    });
  const where = (test: (member: (typeof members)[number]) => unknown) =>
    members.filter(test).map(({ match }) => match);
  const conditions = where(({ anchor }) => anchor === 'condition' || anchor === 'global');
  const anchored = where(({ anchor }) => anchor && anchor !== 'condition' && anchor !== 'global');
  const plain = [
    ...where(({ anchor, isDeep }) => !anchor && isDeep).reverse(),
    ...where(({ anchor, isDeep }) => !anchor && !isDeep),
  ];
  // Most maps of a pattern have one member, and then there is no order to keep.
  const only = members.length === 1 && members[0]?.match;
  if (only) return (value) => (isRecord(value) ? only(value) : HERE);
  return (value) => {
    if (!isRecord(value)) return HERE;
    if (plain.length === members.length) return firstMiss(plain, value);
    return (
      firstMiss(conditions, value) ??
      unlessAllSkip(anchored, (match) => match(value)) ??
      firstMiss(plain, value)
    );
  };
}

function firstMiss(matchers: readonly MemberMatcher[], map: Fields): Miss | undefined {
  for (const match of matchers) {
    const miss = match(map);
    if (miss) return miss;
  }
  return undefined;
}

export function hasAnchors(pattern: unknown): boolean {
  if (typeof pattern !== 'object' || pattern === null) return false;
  return Object.entries(pattern).some(([key, member]) => readKey(key).anchor || hasAnchors(member));
}

/** A key with wildcards stands for each that it matches or, without any, for one that is absent. */
function compileMember(written: AnchoredKey, pattern: unknown, isWild: boolean): MemberMatcher {
  const { key } = written;
  const match = compileAnchored(written, pattern);
  if (!isWild) return (map) => below(key, match(ownValue(map, key)));
  return (map) => {
    const keys = Object.keys(map).filter((found) => matchesWildcard(key, found));
    if (keys.length === 0) return below(key, match(undefined));
    return unlessAllSkip(keys, (found) => below(found, match(map[found])));
  };
}

function compileAnchored({ anchor, key }: AnchoredKey, pattern: unknown): Matcher {
  if (anchor === 'negation') return (value) => (value === undefined ? undefined : HERE);
  if (anchor === 'existence') return compileExistence(pattern);
  const match = compilePattern(pattern, key);
  switch (anchor) {
    case 'condition':
      return (value) => (value === undefined || match(value) ? UNMET : undefined);
    case 'global':
      return (value) =>
        value !== undefined && match(value) ? { skips: 'global', path: '' } : undefined;
    case 'equality':
      return (value) => (value === undefined ? undefined : match(value));
    default:
      return pattern === '*'
        ? (value) => (value === undefined || value === null ? HERE : undefined)
        : match;
  }
}

function compileExistence(pattern: unknown): Matcher {
  const wanted = [pattern].flat().map((item) => compilePattern(item));
  const isMet = (list: unknown[]) => wanted.every((match) => list.some((item) => !match(item)));
  return (value) =>
    value === undefined || (Array.isArray(value) && isMet(value)) ? undefined : HERE;
}
