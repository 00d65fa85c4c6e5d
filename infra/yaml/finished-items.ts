// The parser keeps every token of a document until its end, at hundreds of bytes for each. The items
// that a list or a map has finished are taken out as it goes, so that only their values are kept.
import { CST, Parser } from 'yaml';

export type Collection = CST.BlockMap | CST.BlockSequence | CST.FlowCollection;

/** The collections that are being parsed, outermost first, which is the order of their items. */
export function* openCollections({ stack }: Parser): Generator<Collection> {
  for (const token of stack) {
    if (!CST.isCollection(token)) continue;
    yield token;
    // What lies further in may refer to this key, which cannot be read before its value ends.
    const last = token.items.at(-1);
    if (last?.sep && last.start.some(({ type }) => type === 'anchor')) return;
  }
}

/** Removes all items but the last, and gives them as the tokens of a document of their own. */
export function takeFinishedItems(open: Collection): CST.Token[] | undefined {
  const last = open.items.at(-1);
  if (!last || open.items.length < 2) return undefined;
  const finished = open.type === 'flow-collection' ? splitFlow(open, last) : splitBlock(open, last);
  if (!finished) return undefined;
  // The parser puts the last touches to a collection as it closes it.
  const parser = new Parser();
  parser.stack.push({ type: 'document', offset: finished.offset, start: [] }, finished);
  return [...parser.end()];
}

function splitBlock(open: CST.BlockMap | CST.BlockSequence, last: CST.CollectionItem) {
  const first = last.start[0] ?? last.key ?? last.sep?.[0];
  if (!first) return undefined;
  const finished = { ...open, items: open.items.splice(0, open.items.length - 1) };
  open.offset = first.offset;
  return finished as Collection;
}

/** The comma between the two parts goes with the first, so that a missing or a second one shows. */
function splitFlow(open: CST.FlowCollection, last: CST.CollectionItem) {
  const comma = last.start[0];
  if (comma?.type !== 'comma') return undefined;
  const items = [
    ...open.items.splice(0, open.items.length - 1),
    { start: last.start.splice(0, 1) },
  ];
  const closing: CST.SourceToken =
    open.start.source === '['
      ? { ...comma, type: 'flow-seq-end', source: ']' }
      : { ...comma, type: 'flow-map-end', source: '}' };
  const finished: Collection = { ...open, items, end: [closing] };
  open.offset = comma.offset;
  return finished;
}

export function countTokens(tree: unknown): number {
  if (typeof tree !== 'object' || tree === null) return 0;
  let count = 'source' in tree ? 1 : 0;
  for (const part of Array.isArray(tree) ? tree : Object.values(tree)) count += countTokens(part);
  return count;
}
