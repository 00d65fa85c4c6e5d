// Globs as OPA has them. The match follows every possible position at once, so it never backtracks.
import { array, type Builtins, noResult, text } from './operands.ts';

type Test = (character: string) => boolean;
type Piece = { readonly one: Test } | { readonly many: Test } | { readonly anyOf: Piece[][] };

const TOKEN = /\*\*|\[!?(?:.-.|(?:\\.|[^\]\\])+)\]|\\.|./gsu;

function parse(pattern: string, delimiters: readonly string[]): Piece[] {
  const isOrdinary: Test = (character) => !delimiters.includes(character);
  const whole: Piece[] = [];
  /** The alternatives of each brace that is open. */
  const open: Piece[][][] = [];
  for (const [token] of pattern.matchAll(TOKEN)) {
    const alternatives = open.at(-1);
    const pieces = alternatives?.at(-1) ?? whole;
    if (token === '{') {
      const anyOf: Piece[][] = [[]];
      pieces.push({ anyOf });
      open.push(anyOf);
    } else if (alternatives && token === ',') alternatives.push([]);
    else if (alternatives && token === '}') open.pop();
    else if (token !== '\\') pieces.push(pieceOf(token, isOrdinary));
  }
  return whole;
}

function pieceOf(token: string, isOrdinary: Test): Piece {
  if (token === '**') return { many: () => true };
  if (token === '*') return { many: isOrdinary };
  if (token === '?') return { one: isOrdinary };
  if (token.startsWith('[')) {
    const isNegated = token.startsWith('[!');
    const isMember = classOf(token.slice(isNegated ? 2 : 1, -1) || noResult());
    return { one: (character) => isMember(character) !== isNegated };
  }
  const literal = token.replace(/^\\/, '');
  return { one: (character) => character === literal };
}

/** A class is one range, or else a list. */
function classOf(members: string): Test {
  const codeOf = (character = '') => character.codePointAt(0) ?? 0;
  const [low, dash, high, ...rest] = members;
  if (dash !== '-') {
    const listed = [...members.replace(/\\(.)/gsu, '$1')];
    return (character) => listed.includes(character);
  }
  if (rest.length > 0 || codeOf(high) < codeOf(low)) noResult();
  return (character) => codeOf(character) >= codeOf(low) && codeOf(character) <= codeOf(high);
}

/** From the positions that have been reached, those that the pieces lead to. */
function advance(
  pieces: readonly Piece[],
  characters: readonly string[],
  from: boolean[],
): boolean[] {
  return pieces.reduce((reached, piece) => {
    if ('one' in piece) {
      return [false, ...characters.map((character, at) => !!reached[at] && piece.one(character))];
    }
    if ('many' in piece) return repeat(piece.many, characters, reached);
    const ends = piece.anyOf.map((alternative) => advance(alternative, characters, reached));
    return reached.map((_, at) => ends.some((end) => end[at]));
  }, from);
}

function repeat(test: Test, characters: readonly string[], from: boolean[]): boolean[] {
  const reached = [...from];
  for (const [at, character] of characters.entries()) {
    if (reached[at] && test(character)) reached[at + 1] = true;
  }
  return reached;
}

export const GLOB: Builtins = {
  'glob.match'(pattern, given, subject) {
    const listed = given === null ? [] : array(given).map(text);
    if (listed.some((delimiter) => Buffer.byteLength(delimiter) !== 1)) noResult();
    const pieces = parse(text(pattern), given === null || listed.length > 0 ? listed : ['.']);
    const characters = [...text(subject)];
    return advance(pieces, characters, [true, ...characters.map(() => false)]).at(-1) ?? false;
  },
  'glob.quote_meta': (pattern) => text(pattern).replace(/[*?\\[\]{}]/g, '\\$&'),
};
