// All templates share one Wasm module, so that a review is parsed once. Many share a package name
// too, so each template's packages are moved under a root of its own. Text is only ever inserted
// within a line, which lets an error be traced back to what the user wrote.
import { type ParsedSource, placeOf } from './parse.ts';
import { isTerm, type Location, namesOf, partsOf, type Term, walk } from './syntax.ts';
import type { RegoProblem } from './template.ts';

interface Insertion extends Location {
  readonly text: string;
}

export interface IsolatedSource {
  readonly text: string;
  readonly problems: readonly RegoProblem[];
  /** Words an error about `text` as one about the original. */
  traceBack(message: string, location?: Location): RegoProblem;
}

export function isolate(sources: readonly ParsedSource[], root: string): IsolatedSource[] {
  return sources.map((source) => {
    const { insertions, problems } = planInsertions(source, sources, root);
    insertions.sort((left, right) => left.col - right.col);
    const lines = source.text.split('\n').map((line) => [...line]);
    for (const { row, col, text } of insertions.toReversed()) {
      lines[row - 1]?.splice(col - 1, 0, text);
    }
    return {
      text: lines.map((line) => line.join('')).join('\n'),
      problems,
      traceBack: (message, location) => ({
        ...placeOf(source, location && originalLocation(location, insertions)),
        message: message.replaceAll(`${root}.`, ''),
      }),
    };
  });
}

function planInsertions(source: ParsedSource, sources: readonly ParsedSource[], root: string) {
  const { module } = source;
  const insertions: Insertion[] = [];
  const problems: RegoProblem[] = [];
  const ownRoots = ['lib', ...sources.map((each) => namesOf(each.module.package.path)[1])];

  function insert(term: Term | undefined, text: string, skipped = 0): void {
    if (!term?.location) throw new Error('opa gave a syntax tree without locations');
    const { row, col } = term.location;
    // A head with several bodies is in the tree again for each further one, placed at its brace.
    if (source.text[placeOf(source, term.location).offset] === '{') return;
    insertions.push({ row, col: col + skipped, text });
  }

  function moveReference(parts: readonly Term[]): void {
    const [head, first] = namesOf(parts);
    if (head !== 'data' || first === 'inventory') return;
    if (first && ownRoots.includes(first)) {
      insert(parts[0], `.${root}`, head.length);
      return;
    }
    const what = first ? `data.${first}` : 'data as a whole';
    const message = `${what} cannot be read; a template has only data.inventory and data.lib`;
    problems.push({ ...placeOf(source, parts[0]?.location), message });
  }

  function visit(node: object): boolean {
    if (!isTerm(node) || (node.type !== 'ref' && node.type !== 'var')) return true;
    const parts = partsOf(node);
    moveReference(parts);
    walk(parts[0]?.type === 'var' ? parts.slice(1) : parts, visit);
    return false;
  }

  insert(module.package.path[1], `${root}.`);
  walk([module.imports, module.rules], visit);
  // The head of a function with `else` is in the tree once for each branch.
  const distinct = new Map(insertions.map((each) => [`${each.row}:${each.col}`, each]));
  return { insertions: [...distinct.values()], problems };
}

function originalLocation({ row, col }: Location, insertions: readonly Insertion[]): Location {
  let original = col;
  for (const insertion of insertions) {
    if (insertion.row !== row || insertion.col >= original) continue;
    original = Math.max(insertion.col, original - insertion.text.length);
  }
  return { row, col: original };
}
