import { Composer, type CST, Lexer, type LineCounter, type ParsedNode, Parser } from 'yaml';
import { MAX_NESTING } from '../../shared/json/values.ts';
import { countTokens, openCollections, takeFinishedItems } from './finished-items.ts';
import { type ReadValue, ValueBuilder, YamlMistake } from './kubectl-values.ts';

/** The text is not YAML, although it may be to kubectl, which is lax about indentation. */
export class SyntaxMistake extends YamlMistake {}

// Scalars stay text and repeated keys stay in, for kubectl's own rules to decide.
const OPTIONS = {
  schema: 'failsafe',
  resolveKnownTags: false,
  uniqueKeys: false,
  keepSourceTokens: true,
} as const;

/** So few that most of a batch's syntax tree is collected while it is young. */
const BATCH_TOKENS = 2_000;
/** Only what is not an item of something can pile up. */
const MAX_WAITING_TOKENS = 500_000;
/** The library takes hundreds of bytes for each line of a value. No cluster stores so many. */
const MAX_LINES_IN_A_VALUE = 2_000_000;

/** The value of one document. Throws its first `YamlMistake`, and fills in `lines` as it goes. */
export function parseDocument(text: string, lines: LineCounter, batch = BATCH_TOKENS): ReadValue {
  lines.addNewLine(0);
  const parser = new Parser(lines.addNewLine);
  const values = new ValueBuilder(lines);
  const tokens: CST.Token[] = [];
  let untilBatch = batch;
  for (const lexeme of new Lexer().lex(text)) {
    const [start, linesBefore] = [parser.offset, lines.lineStarts.length];
    for (const token of parser.next(lexeme)) tokens.push(token);
    if (lines.lineStarts.length - linesBefore > MAX_LINES_IN_A_VALUE) {
      throw new YamlMistake(
        'this value has over 2,000,000 lines, more than a cluster stores',
        start,
      );
    }
    // The parser would find this out only at the end, seconds and gigabytes later.
    if (parser.stack.length > MAX_NESTING + 2) {
      throw new YamlMistake(`is nested over ${MAX_NESTING} deep`, parser.offset);
    }
    if (--untilBatch > 0) continue;
    readFinishedItems(parser, values, tokens);
    const waiting = countTokens([tokens, parser.stack]);
    if (waiting > MAX_WAITING_TOKENS) {
      const message = 'has too many comments or blank lines in a row; remove some';
      throw new YamlMistake(message, parser.offset);
    }
    // Counting them again is put off for as long as it took.
    untilBatch = batch * Math.ceil((waiting + 1) / BATCH_TOKENS);
  }
  return values.document(compose([...tokens, ...parser.end()]));
}

function readFinishedItems(parser: Parser, values: ValueBuilder, earlier: CST.Token[]): void {
  // More follows the document, or a stray token precedes it. Either is a mistake.
  if (earlier.some(({ type }) => type === 'document' || type === 'error')) {
    compose([...earlier, ...parser.stack.slice(0, 1)]);
  }
  let depth = 0;
  for (const open of openCollections(parser)) {
    depth++;
    const finished = takeFinishedItems(open);
    if (finished) values.addFinished(open, compose(finished), depth);
  }
}

function compose(tokens: readonly CST.Token[]): ParsedNode | null {
  const [document, extra] = new Composer(OPTIONS).compose(tokens, true);
  // kubectl takes `"text"# comment`.
  const found = document?.errors.find(({ message }) => !message.startsWith('Comments must be sep'));
  // Some messages end in the text that was found, which may be a Secret's.
  if (found) throw new SyntaxMistake(found.message.replace(/: .*/s, ''), found.pos[0]);
  if (extra) {
    const message = 'kubectl would ignore this; start a new document with ---';
    throw new YamlMistake(message, extra.range[0]);
  }
  return document?.contents ?? null;
}
