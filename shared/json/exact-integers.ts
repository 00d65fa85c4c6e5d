import { randomUUID } from 'node:crypto';

/** An escape, a quote, or a number that is long enough to be past 2^53. */
const TOKEN = /\\.|"|[-\d][\d.eE+-]{15,}/g;

/**
 * Parses valid JSON, with integers beyond 2^53 as `bigint`. They pass through `JSON.parse` as
 * marked strings. Nothing here recurses, as a reviver would, so any depth will do.
 */
export function parseExactly(text: string): unknown {
  const mark = randomUUID();
  const root = [JSON.parse(withMarkedIntegers(text, mark))];
  const pending: object[] = [root];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const holder = next as Record<string | number, unknown>;
    for (const key of Array.isArray(next) ? next.keys() : Object.keys(next)) {
      const member = holder[key];
      if (typeof member === 'object' && member !== null) pending.push(member);
      else if (typeof member === 'string' && member.startsWith(mark)) {
        holder[key] = BigInt(member.slice(mark.length));
      }
    }
  }
  return root[0];
}

function withMarkedIntegers(text: string, mark: string): string {
  const pieces: string[] = [];
  let copied = 0;
  let inString = false;
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    if (token === '"') inString = !inString;
    if (inString || !/^-?\d+$/.test(token) || Number.isSafeInteger(Number(token))) continue;
    pieces.push(text.slice(copied, index), `"${mark}${token}"`);
    copied = index + token.length;
  }
  return pieces.join('') + text.slice(copied);
}
