/** One line of a configuration, as HAProxy splits it. */
export interface Line {
  readonly number: number;
  /** Without quotes and escapes. Empty words are left out. */
  readonly words: readonly string[];
  /** Why HAProxy could not split it. */
  readonly fault?: string;
  readonly hasVariable?: boolean;
}

const PIECE = /[ \t]+|#.*|'[^']*'|"(?:\\.|[^"\\])*"|(?:\\[^\t]?|[^ \t#'"\\])+|['"]/gs;
const ESCAPE = /\\(?:x[\da-fA-F]{2}|.)/gs;
const ESCAPED: Record<string, string> = { n: '\n', r: '\r', t: '\t' };

/** The lines that say something. */
export function parseLines(text: string): Line[] {
  const lines: Line[] = [];
  for (const [at, source] of text.split('\n').entries()) {
    const line = /['"\\#]/.test(source)
      ? splitQuoted(source.replace(/\r$/, ''), at + 1)
      : { number: at + 1, words: source.match(/[^ \t\r]+/g) ?? [] };
    if (line.words.length > 0 || line.fault) lines.push(line);
  }
  return lines;
}

function splitQuoted(source: string, number: number): Line {
  const words: string[] = [];
  let [word, hasVariable] = ['', false];
  for (const piece of [...(source.match(PIECE) ?? []), ' ']) {
    if (piece === '"' || piece === "'") {
      return { number, words: [], fault: `the quote ${piece} is never closed; close or escape it` };
    }
    if (/^[ \t#]/.test(piece)) {
      // HAProxy's words are C strings.
      const [text] = word.split('\0');
      if (text) words.push(text);
      word = '';
    } else {
      hasVariable ||= piece.startsWith('"') && piece.replace(ESCAPE, '').includes('$');
      word += unquote(piece);
    }
  }
  return { number, words, hasVariable };
}

function unquote(piece: string): string {
  if (piece.startsWith("'")) return piece.slice(1, -1);
  const quoted = piece.startsWith('"');
  return (quoted ? piece.slice(1, -1) : piece).replace(ESCAPE, (sequence) => {
    const code = sequence.slice(1);
    if (code.length === 3) return String.fromCharCode(Number.parseInt(code.slice(1), 16));
    if (' #\\\'"'.includes(code) || (quoted && code === '$')) return code;
    return ESCAPED[code] ?? sequence;
  });
}

/** Any value as exactly one word. */
export function quote(value: unknown): string {
  const text = String(value ?? '');
  if (/^[\w./:@-]+$/.test(text)) return text;
  if (text.includes('\0')) throw new Error('HAProxy cannot read a value with a NUL character');
  // biome-ignore lint/suspicious/noControlCharactersInRegex: these are what must be escaped
  const escaped = text.replace(/["\\$]/g, '\\$&').replace(/[\x01-\x1f\x7f]/g, inHex);
  return `"${escaped}"`;
}

function inHex(character: string): string {
  return `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`;
}
