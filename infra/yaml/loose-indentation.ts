import { CST, Lexer } from 'yaml';

const MAX_INDENT = 200;
/** Past this, the rest of the document is left as it is, and refused. */
const MAX_ADDED_SPACES = 32_000_000;
const MARKERS: string[] = [CST.DOCUMENT, CST.FLOW_END, CST.SCALAR];

interface Token {
  readonly type: string | null;
  readonly start: number;
  readonly end: number;
  /** How many brackets are open after it. */
  readonly depth: number;
  /** A quoted string or a bracket that a line with too little indentation has ended. */
  readonly cutShort: boolean;
}

/**
 * kubectl lets a quoted string or a bracketed collection go on at any indentation, which the YAML
 * specification forbids. Indenting those lines changes neither a value nor a line number.
 */
export function indentContinuations(text: string): string {
  let repaired = '';
  let rest = text;
  for (;;) {
    const start = startOfCutValue(rest);
    const length = start === undefined ? undefined : lengthOfValue(rest.slice(start));
    if (start === undefined || length === undefined) break;
    const width = Math.min(start - rest.lastIndexOf('\n', start), MAX_INDENT);
    const lines = rest.slice(start, start + length).split('\n');
    const added = repaired.length + rest.length - text.length;
    if (added + width * lines.length > MAX_ADDED_SPACES) break;
    repaired += rest.slice(0, start) + lines.join(`\n${' '.repeat(width)}`);
    // The next key or dash says again how far a value must be indented.
    rest = rest.slice(start + length);
  }
  return repaired + rest;
}

function startOfCutValue(text: string): number | undefined {
  let outermost = 0;
  let open = false;
  for (const { start, depth, cutShort } of tokensOf(text)) {
    if (!open) outermost = start;
    if (cutShort) return outermost;
    open = depth > 0;
  }
  return undefined;
}

/** At the top of a document, no indentation is required. */
function lengthOfValue(text: string): number | undefined {
  for (const { type, end, depth, cutShort } of tokensOf(text)) {
    if (cutShort) return undefined;
    if (depth === 0 && type !== 'doc-mode') return end;
  }
  return undefined;
}

function* tokensOf(text: string): Generator<Token> {
  let end = 0;
  let depth = 0;
  let previous = '';
  for (const source of new Lexer().lex(text)) {
    const type = previous === CST.SCALAR ? null : CST.tokenType(source);
    const start = end;
    if (!MARKERS.includes(source)) end += source.length;
    if (type === 'flow-map-start' || type === 'flow-seq-start') depth++;
    if (type === 'flow-map-end' || type === 'flow-seq-end') depth--;
    yield { type, start, end, depth, cutShort: type === 'flow-error-end' || isOpen(type, source) };
    previous = source;
  }
}

function isOpen(type: string | null, source: string): boolean {
  if (type === 'single-quoted-scalar') return !source.slice(1).replaceAll("''", '').endsWith("'");
  return type === 'double-quoted-scalar' && !source.slice(1).replace(/\\./gs, '').endsWith('"');
}
