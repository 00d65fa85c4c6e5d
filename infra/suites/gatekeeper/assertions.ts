import { RE2JS } from 're2js';
import type { Assertion } from './schema.ts';

/** What was expected and what was found, for each assertion that the messages do not bear out. */
export function failuresOf(
  assertions: readonly Assertion[],
  messages: readonly string[],
): string[] {
  return assertions.flatMap(({ violations, message }) => {
    const pattern = RE2JS.compile(message ?? '');
    const found = messages.filter((one) => pattern.matcher(one).find()).length;
    const expected = countOf(violations ?? true);
    if (expected === undefined ? found > 0 : found === expected) return [];
    const wanted = expected === undefined ? 'at least 1 violation' : violationsOf(expected);
    return [`expected ${wanted}${message ? ` matching /${message}/` : ''}, found ${found}`];
  });
}

/** `undefined` is any number but none. */
function countOf(violations: NonNullable<Assertion['violations']>): number | undefined {
  if (violations === true || violations === 'yes') return undefined;
  return violations === 'no' ? 0 : Number(violations);
}

function violationsOf(count: number): string {
  return `${count || 'no'} violation${count === 1 ? '' : 's'}`;
}
