import { CompileError } from '../values/errors.ts';
import { BYTES, type Value } from '../values/value.ts';

export interface Token {
  readonly is: 'word' | 'symbol' | 'number' | 'quoted' | 'end';
  readonly text: string;
  readonly at: number;
  /** What a quoted token stands for. */
  readonly value?: Value;
}

const BLANK = /[\t\n\f\r ]+|\/\/[^\n]*/y;
const OPENING_QUOTE = /([bB]?)([rR]?)("""|'''|"|')/y;
const PLAIN_TOKENS = [
  ['word', /[A-Za-z_]\w*/y],
  ['number', /0x[\da-fA-F]+[uU]?|\d*\.\d+(?:[eE][-+]?\d+)?|\d+(?:[eE][-+]?\d+|[uU])?/y],
  ['symbol', /&&|\|\||[=!<>]=|[-+*/%!<>?:.,()[\]{}]/y],
] as const;
const ESCAPE =
  /\\(?:[abfnrtv"'\\?`]|[0-3][0-7]{2}|[xX][\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8})/y;
const CONTROLS: Record<string, number> = { a: 7, b: 8, t: 9, n: 10, v: 11, f: 12, r: 13 };

export function syntaxError(problem: string, at: number): never {
  throw new CompileError(`Syntax error: ${problem}`, at);
}

function matchAt(pattern: RegExp, source: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(source);
}

export function tokenize(source: string): Token[] {
  const tokens: Token[] = [];
  for (let at = 0; at < source.length; ) {
    const blank = matchAt(BLANK, source, at)?.[0];
    const token = blank ? undefined : tokenAt(source, at);
    if (token) tokens.push(token);
    at += (token?.text ?? blank ?? '').length;
  }
  return tokens;
}

function tokenAt(source: string, at: number): Token {
  const opening = matchAt(OPENING_QUOTE, source, at);
  if (opening) return quoted(source, opening);
  for (const [is, pattern] of PLAIN_TOKENS) {
    const text = matchAt(pattern, source, at)?.[0];
    if (text) return { is, text, at };
  }
  return syntaxError(`unexpected character '${source[at]}'`, at);
}

function quoted(source: string, opening: RegExpExecArray): Token {
  const { 0: prefix, 1: isBytes, 2: isRaw, 3: quote = '', index: at } = opening;
  /** Text as it was written, and the codes of escapes. */
  const pieces: (string | number)[] = [];
  let from = at + prefix.length;
  let end = from;
  while (!source.startsWith(quote, end)) {
    const char = source[end];
    if (char === undefined || (quote.length === 1 && '\n\r'.includes(char))) {
      syntaxError('the string has no closing quote', at);
    }
    if (char !== '\\' || isRaw) end++;
    else {
      const sequence = matchAt(ESCAPE, source, end)?.[0] ?? syntaxError('invalid escape', end);
      pieces.push(source.slice(from, end), codeOf(sequence, Boolean(isBytes), end));
      end += sequence.length;
      from = end;
    }
  }
  pieces.push(source.slice(from, end));
  const value = isBytes ? bytesOf(pieces) : textOf(pieces);
  return { is: 'quoted', text: source.slice(at, end + quote.length), at, value };
}

function codeOf(sequence: string, isBytes: boolean, at: number): number {
  const letter = sequence.charAt(1);
  if (sequence.length === 2) return CONTROLS[letter] ?? letter.charCodeAt(0);
  if (/\d/.test(letter)) return Number.parseInt(sequence.slice(1), 8);
  const code = Number.parseInt(sequence.slice(2), 16);
  const isCharacter = code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
  return isCharacter && !(isBytes && /u/i.test(letter)) ? code : syntaxError('invalid escape', at);
}

function textOf(pieces: readonly (string | number)[]): string {
  return pieces
    .map((piece) =>
      typeof piece === 'string' ? piece.replace(/\r\n?/g, '\n') : String.fromCodePoint(piece),
    )
    .join('');
}

function bytesOf(pieces: readonly (string | number)[]): Value {
  const parts = pieces.map((piece) =>
    typeof piece === 'string' ? Buffer.from(textOf([piece])) : Buffer.of(piece),
  );
  return BYTES.of(Buffer.concat(parts));
}
