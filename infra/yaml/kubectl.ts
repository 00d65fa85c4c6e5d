import { LineCounter } from 'yaml';
import { memberOf } from '../../shared/policy/field-path.ts';
import type { Problem } from '../problems.ts';
import { parseDocument, SyntaxMistake } from './kubectl-syntax.ts';
import { type ReadValue, YamlMistake } from './kubectl-values.ts';
import { indentContinuations } from './loose-indentation.ts';
import { lineIn, outlineAt } from './outline.ts';

export type Path = readonly PropertyKey[];

export interface YamlDocument {
  readonly value: unknown;
  /** The line of the key or item at `path`, or of its nearest ancestor that is written down. */
  lineOf(path: Path): number;
}

/** The text of one document, and the line of the file on which it starts. */
export interface Piece {
  readonly text: string;
  readonly line: number;
}

/** Only a List can come near this. */
const MAX_DOCUMENT_LENGTH = 16_000_000;

/**
 * Reads YAML or JSON as kubectl does: cut at each `---`, and then every piece by itself, so that a
 * mistake in one document does not hide the others. Empty documents are left out, and so are those
 * whose text does not match `only`.
 */
export function* readAsKubectl(
  text: string,
  only = /^/,
): Generator<(YamlDocument & Piece) | Problem> {
  for (const piece of piecesOf(text)) {
    if ('text' in piece && !only.test(piece.text)) continue;
    const read = 'text' in piece ? readPiece(piece) : piece;
    if ('message' in read || read.value !== null) yield read;
  }
}

function* piecesOf(text: string): Generator<Piece | Problem> {
  let line = 1;
  for (const [index, section] of text.split(/(?<=^|\n)---/).entries()) {
    if (index > 0 && !/^[^\S\n]*(#|\n|$)/.test(section)) {
      yield { line, message: 'only a comment may follow --- on its line' };
      line += countLines(section);
      continue;
    }
    // Joining files with `cat` leaves their byte-order marks in the middle.
    for (const piece of splitJsonStream(section.replace(/^([^\n]*\n)?\uFEFF/, '$1'))) {
      yield piece.length > MAX_DOCUMENT_LENGTH
        ? { line, message: 'this document is over 16 MB; split it with ---' }
        : { text: piece, line };
      line += countLines(piece);
    }
  }
}

function countLines(text: string): number {
  let count = 0;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) count++;
  return count;
}

/** JSON objects may follow each other with nothing between them, as `jq` prints them. */
function splitJsonStream(text: string): string[] {
  if (!/^\s*\{\s*"/.test(text)) return [text];
  const starts = [0, ...outermostBraces(text).slice(1)];
  const pieces = starts.map((start, at) => text.slice(start, starts[at + 1]));
  return pieces.length > 1 && isJson(pieces[0] ?? '') ? pieces : [text];
}

function outermostBraces(text: string): number[] {
  const starts: number[] = [];
  let depth = 0;
  let quoted = false;
  for (const { 0: token, index } of text.matchAll(/\\.|["{}]/g)) {
    if (token === '"') quoted = !quoted;
    if (quoted) continue;
    if (token === '{' && depth++ === 0) starts.push(index);
    if (token === '}') depth--;
  }
  return starts;
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

function readPiece(piece: Piece): (YamlDocument & Piece) | Problem {
  const text = `${piece.text.replace(/\r\n?/g, '\n').replace(/\n$/, '')}\n`;
  // To kubectl these end a comment, so what an editor shows as commented out would be applied.
  const hidden = text.search(/[\u0085\u2028\u2029]/);
  if (hidden >= 0 && !isJson(text)) {
    const message = 'holds a Unicode line separator; remove it, or escape it in double quotes';
    return { line: piece.line + countLines(text.slice(0, hidden)), message };
  }
  const count = countLines(text);
  // A mistake at the very end belongs to the last line, and not to the one after it.
  const inFile = (line: number) => piece.line + Math.min(line || 1, count) - 1;
  let read = attempt(text);
  if ('mistake' in read && read.mistake instanceof SyntaxMistake) {
    const indented = indentContinuations(text);
    if (indented !== text) read = attempt(indented);
  }
  if ('value' in read) return { ...piece, value: read.value, lineOf: locator(read, inFile) };
  const line = inFile(read.line);
  return { line, message: read.mistake.message + invisibleCause(piece.text, line - piece.line) };
}

function attempt(text: string): ReadValue | { mistake: Error; line: number } {
  const lines = new LineCounter();
  try {
    return parseDocument(text, lines);
  } catch (mistake) {
    const { line } = lines.linePos(mistake instanceof YamlMistake ? mistake.offset : 0);
    return { mistake: mistake as Error, line };
  }
}

function invisibleCause(text: string, lineIndex: number): string {
  if (/\r---/.test(text)) return ' (the lines end in CR alone; save the file with LF or CRLF)';
  const hasOddSpace = text.split('\n')[lineIndex]?.includes('\u00a0');
  return hasOddSpace ? ' (the line holds a no-break space; replace it with a space)' : '';
}

function locator(root: ReadValue, inFile: (line: number) => number) {
  return (path: Path) => {
    let { outline } = root;
    let value: unknown = root.value;
    for (const key of path.map(String)) {
      value = memberOf(value, key);
      if (value === undefined) break;
      outline = outlineAt(outline, key);
    }
    return inFile(lineIn(outline));
  };
}
