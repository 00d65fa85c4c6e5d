import { order } from '../values/compare.ts';
import { fail } from '../values/errors.ts';
import { func, type Library, method } from '../values/overload.ts';
import { int, OpaqueType } from '../values/value.ts';
import { comparisons, cut, parsers, succeeds } from './parsed-types.ts';

interface Version {
  readonly numbers: readonly bigint[];
  readonly prerelease: readonly (bigint | string)[];
}

const PARTS = ['major', 'minor', 'patch'];
/** Comparing is not charged by length, so the length is bounded. */
const LONGEST = 1024;

const SEMVER = new OpaqueType<Version>('kubernetes.Semver', {
  equals: (left, right) => compare(left, right) === 0,
});

function numberFrom(text: string, part: string): bigint {
  if (/\D/.test(text)) fail(`Invalid character(s) found in ${part} number "${text}"`);
  if (/^0./.test(text)) {
    fail(
      `${part.charAt(0).toUpperCase()}${part.slice(1)} number must not contain leading zeroes "${text}"`,
    );
  }
  if (text === '') fail('strconv.ParseUint: parsing "": invalid syntax');
  return BigInt(text) < 2n ** 64n
    ? BigInt(text)
    : fail(`strconv.ParseUint: parsing "${text}": value out of range`);
}

function identifier(text: string, part: string): string {
  return /^[\dA-Za-z-]+$/.test(text)
    ? text
    : fail(`Invalid character(s) found in ${part} "${text}"`);
}

function parse(text: string): Version {
  if (text === '') fail('Version string empty');
  if (text.length > LONGEST) fail(`a version may have ${LONGEST} characters`);
  const [major = '', minor = '', ...rest] = text.split('.');
  if (rest.length === 0) fail('No Major.Minor.Patch elements found');
  const [release, build] = cut(rest.join('.'), '+');
  const [patch, suffix] = cut(release, '-');
  const numbers = [major, minor, patch].map((digits, at) => numberFrom(digits, PARTS[at] ?? ''));
  const prerelease = (suffix?.split('.') ?? []).map((part) =>
    /^\d+$/.test(part) ? numberFrom(part, 'prerelease') : identifier(part, 'prerelease'),
  );
  for (const part of build?.split('.') ?? []) identifier(part, 'build meta data');
  return { numbers, prerelease };
}

/** Drops a `v` and leading zeros, and fills in a missing minor or patch number. */
function normalized(text: string): string {
  const parts = text.replace(/^v/, '').split('.');
  if (parts.length < 3 && /[-+]/.test(parts.at(-1) ?? '')) {
    fail('short version cannot contain PreRelease/Build meta data');
  }
  const [major = '', minor = '0', patch = '0', ...rest] = parts;
  return [...[major, minor, patch].map((part) => part.replace(/^0+(?=\d)/, '')), ...rest].join('.');
}

function compareParts(left: Version['prerelease'], right: Version['prerelease']): number {
  const at = left.findIndex((part, index) => part !== right[index]);
  const [first, second] = [left[at], right[at]];
  if (first === undefined || second === undefined) return order(left.length, right.length);
  // A number comes before a word, as 'bigint' does before 'string'.
  return order(typeof first, typeof second) || order(first, second);
}

function compare(left: Version, right: Version): number {
  return (
    compareParts(left.numbers, right.numbers) ||
    order(left.prerelease.length === 0, right.prerelease.length === 0) ||
    compareParts(left.prerelease, right.prerelease)
  );
}

const parseLoosely = ([text, normalizes]: [string, boolean]) =>
  parse(normalizes ? normalized(text) : text);

export const versions: Library = [
  ...parsers(SEMVER, ['semver', 'isSemver'], parse),
  func('semver', ['string', 'bool'], SEMVER, (args) => SEMVER.of(parseLoosely(args))),
  func('isSemver', ['string', 'bool'], 'bool', (args) => succeeds(() => parseLoosely(args))),
  ...comparisons(SEMVER, compare),
  ...PARTS.map((name, at) =>
    method(name, [SEMVER], 'int', ([{ value }]) => int(BigInt.asIntN(64, value.numbers[at] ?? 0n))),
  ),
];
