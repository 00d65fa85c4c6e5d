import { order } from './scalars.ts';

const VERSION = /^(\d+)\.(\d+)\.(\d+)(?:-([-\w.]+))?(?:\+[-\w.]+)?$/;
const BOUND = /^(>=|<=|!=|==|[<>=!])?(.*)$/;

/** Negative, zero or positive; `undefined` unless both are semantic versions. */
export function compareVersions(left: string, right: string): number | undefined {
  const [one, other] = [VERSION.exec(left), VERSION.exec(right)];
  if (!one || !other) return undefined;
  const core = compareParts(one.slice(1, 4), other.slice(1, 4));
  if (core !== 0) return core;
  // A release comes after its own pre-releases.
  if (!one[4] || !other[4]) return Number(!one[4]) - Number(!other[4]);
  return compareParts(one[4].split('.'), other[4].split('.'));
}

function compareParts(left: string[], right: string[]): number {
  for (const [at, part] of left.entries()) {
    const other = right[at];
    if (other === undefined) return 1;
    const [isCount, otherIsCount] = [/^\d+$/.test(part), /^\d+$/.test(other)];
    if (isCount !== otherIsCount) return isCount ? -1 : 1;
    const found = isCount ? order(Number(part), Number(other)) : order(part, other);
    if (found !== 0) return found;
  }
  return left.length - right.length;
}

/** A range such as `>=1.2.0 <2.0.0 || 3.1.x`. What is no version counts as 0.0.0. */
export function isInRange(version: string, range: string): boolean {
  const found = VERSION.test(version) ? version : '0.0.0';
  return range.split('||').some((alternative) =>
    alternative
      .replace(/([<>=!]) +/g, '$1')
      .trim()
      .split(/ +/)
      .every((bound) => meets(found, bound)),
  );
}

function meets(version: string, bound: string): boolean {
  const [, operator = '=', wanted = ''] = BOUND.exec(bound) ?? [];
  const open = /^(\d+(?:\.\d+)?)(?:\.x)+$/.exec(wanted)?.[1]?.split('.');
  const found = open
    ? compareParts(version.split('.').slice(0, open.length), open)
    : compareVersions(version, wanted);
  if (found === undefined) throw new TypeError('the range is not one of semantic versions');
  if (operator.startsWith('!')) return found !== 0;
  return operator.includes(found === 0 ? '=' : found > 0 ? '>' : '<');
}
