import { compare, RegoNumber, type Value } from '../values/value.ts';
import { type Builtins, noResult, succeeds, text } from './operands.ts';

const LABELS = String.raw`[-\da-zA-Z]+(?:\.[-\da-zA-Z]+)*`;
const VERSION = new RegExp(
  String.raw`^v?(\d+)\.(\d+)\.(\d+)(?:-(${LABELS})?)?(?:\+(?:${LABELS})?)?$`,
);

/** A value whose place in Rego's order is the version's precedence. */
function precedenceOf(version: Value): Value {
  const [, major = '', minor = '', patch = '', preRelease] =
    VERSION.exec(text(version)) ?? noResult();
  const core = [major, minor, patch].map((part) =>
    BigInt(part) < 2n ** 63n ? new RegoNumber(part) : noResult(),
  );
  const labels = preRelease
    ?.split('.')
    .map((label) => (/^\d+$/.test(label) ? new RegoNumber(label) : label));
  return [...core, labels === undefined, labels ?? []];
}

export const SEMVER: Builtins = {
  'semver.is_valid': (version) => succeeds(() => precedenceOf(version)),
  'semver.compare': (left, right) =>
    new RegoNumber(Math.sign(compare(precedenceOf(left), precedenceOf(right)))),
};
