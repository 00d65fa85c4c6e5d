import { memberOf } from '../../shared/policy/field-path.ts';
import type { Path, Piece, YamlDocument } from './kubectl.ts';

export interface Position {
  readonly line: number;
  readonly column?: number;
}

/**
 * Where the value at `path` is written or, with `offset`, that character of a text. Quoting,
 * indenting and folding only add to a text or change its white space, so its other characters are
 * found in the file in their order.
 */
export function positionIn(document: YamlDocument & Piece, path: Path, offset?: number): Position {
  const line = document.lineOf(path);
  const value = path.reduce<unknown>((at, key) => memberOf(at, String(key)), document.value);
  if (offset === undefined || typeof value !== 'string' || value.trim() === '') return { line };
  const source = document.text
    .split(/\r\n?|\n/)
    .slice(line - document.line)
    .join('\n');
  let at = startOf(value, source, String(path.at(-1)));
  // An offset past the end, or in white space, stands for the character before it.
  const characters = value.slice(0, offset + 1).replace(/\s/g, '') || value.trim().charAt(0);
  for (let index = 0; index < characters.length && at >= 0; index++) {
    at = source.indexOf(characters.charAt(index), at + Math.min(index, 1));
  }
  if (at < 0) return { line };
  const before = source.slice(0, at).split('\n');
  return { line: line + before.length - 1, column: (before.at(-1)?.length ?? 0) + 1 };
}

/** Past the key, and at the text's first word. */
function startOf(value: string, source: string, key: string): number {
  const [firstLine = ''] = source.split('\n', 1);
  const afterKey = firstLine.includes(key) ? firstLine.indexOf(key) + key.length : 0;
  const [word = ''] = /^[^\s'"\\]*/.exec(value.trim()) ?? [];
  return source.indexOf(word, afterKey);
}
