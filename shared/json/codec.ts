import { stringify } from 'lossless-json';
import { parseExactly } from './exact-integers.ts';
import { MAX_NESTING } from './values.ts';

/**
 * Parses JSON and keeps every digit: integers beyond 2^53 become `bigint`. A `managedFields` that
 * nests past the limit is left out, since anyone can give any object one, and the API server keeps
 * its own when a write has none. Throws a SyntaxError that never quotes the text, which may hold
 * a Secret.
 */
export function parseJson(text: string): unknown {
  const { value, found } = parse(text);
  if (found & TOO_DEEP) throw new SyntaxError(`it is nested more than ${MAX_NESTING} deep`);
  return value;
}

/**
 * The same without the nesting limit, for what a cluster holds. An API server stores 10,000
 * levels, and one such object must not cost a reader the rest of its page.
 */
export function parseAtAnyDepth(text: string): unknown {
  return parse(text).value;
}

/** The inverse of `parseJson`. */
export function stringifyJson(value: unknown, indent?: number): string {
  try {
    return JSON.stringify(value, null, indent) ?? 'null';
  } catch {
    // It holds a bigint, which only the slower writer takes.
    return stringify(value, null, indent) ?? 'null';
  }
}

const ROUNDED = 1;
const TOO_DEEP = 2;

function parse(text: string): { value: unknown; found: number } {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    throw new SyntaxError('it is not valid JSON');
  }
  const found = survey(value, 1);
  // The exact parse is several times slower, and almost no object needs it.
  if (!found) return { value, found };
  value = parseExactly(text);
  return { value, found: survey(value, 1) };
}

/** Which of the two flags apply. The same walk takes out a `managedFields` that is too deep. */
function survey(value: unknown, depth: number, name?: string): number {
  if (typeof value === 'number') return Math.abs(value) > Number.MAX_SAFE_INTEGER ? ROUNDED : 0;
  if (typeof value !== 'object' || value === null) return 0;
  if (depth > MAX_NESTING) return TOO_DEEP;
  let found = 0;
  if (Array.isArray(value)) {
    for (const item of value) found |= survey(item, depth + 1);
    return found;
  }
  const members = value as Record<string, unknown>;
  // Several times quicker than `Object.values`, which builds an array for every object.
  for (const key in members) {
    const below = survey(members[key], depth + 1, key);
    if (below & TOO_DEEP && name === 'metadata' && key === 'managedFields') delete members[key];
    else found |= below;
  }
  return found;
}
