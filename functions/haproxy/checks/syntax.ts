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
  return `"${escaped(text)}"`;
}

/** For use between double quotes. */
function escaped(text: string): string {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: these are what must be escaped
  return text.replace(/["\\$]/g, '\\$&').replace(/[\x01-\x1f\x7f]/g, inHex);
}

function inHex(character: string): string {
  return `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`;
}

const VARIABLE = /\\.|\$(?:\{(\w+)(\[\*\]|-[^}]*)?\}|(\w+))/gs;

/** A line with the values of these variables written out. Any other variable stays. */
export function expandVariables(source: string, lookUp: (name: string) => string | undefined) {
  function expand(text: string, braced?: string, suffix?: string, bare?: string): string {
    const value = lookUp(braced ?? bare ?? '');
    if (value === undefined) return text;
    return (suffix === '[*]' ? value.trim().split(/\s+/) : [value]).map(escaped).join('" "');
  }
  return source.replace(PIECE, (piece) =>
    piece[0] === '"' ? piece.replace(VARIABLE, expand) : piece,
  );
}

const WORD = /#.*|(?:'[^']*'|"(?:\\.|[^"\\])*"|\\[^\t]?|[^ \t#'"\\]+)+/gs;

/** A line with some words replaced. The others stay as they were written. */
export function mapWords(source: string, change: (word: string, at: number) => string): string {
  let at = 0;
  return source.replace(WORD, (written) => {
    const { words: [word] = [], hasVariable } = parseLines(written)[0] ?? {};
    if (word === undefined) return written;
    const changed = change(word, at++);
    // Quoted anew, a variable would pass for plain text.
    return changed === word || hasVariable ? written : quote(changed);
  });
}
