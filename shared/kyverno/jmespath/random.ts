import { randomInt } from 'node:crypto';
import { matchesRegex } from './regex.ts';

const PRINTABLE = Array.from({ length: 95 }, (_, at) => String.fromCharCode(32 + at));
const TOKEN = /\[(?:\[:\w+:\]|\\.|[^\]])+\]|\\.|\(\?:|\{\d+(?:,\d*)?\}|./gs;
const REPEATS: Record<string, string> = { '?': '{0,1}', '*': '{0,}', '+': '{1,}' };
const OPEN_ENDED = 10;
const LONGEST = 65_536;

type Maker = () => string;

/** A text that the regular expression matches. */
export function randomText(regex: string): string {
  if (regex === '') throw new SyntaxError('the pattern is empty');
  // Throws unless it is well formed, which the rest takes for granted.
  matchesRegex(regex, '');
  return alternatives((regex.match(TOKEN) ?? []).reverse())();
}

const oneOf = <T>(choices: readonly T[]) => choices[randomInt(choices.length)] as T;

/** `tokens` is what is left to read, last first. */
function alternatives(tokens: string[]): Maker {
  const branches: Maker[][] = [[]];
  for (let token = tokens.pop(); token !== undefined && token !== ')'; token = tokens.pop()) {
    if (token === '|') branches.push([]);
    else branches.at(-1)?.push(repeated(atom(token, tokens), tokens));
  }
  return () =>
    oneOf(branches)
      .map((make) => make())
      .join('');
}

function atom(token: string, tokens: string[]): Maker {
  if (token.startsWith('(')) return alternatives(tokens);
  if (token === '^' || token === '$') return () => '';
  if (token.length === 1 && token !== '.') return () => token;
  const characters = PRINTABLE.filter((character) => matchesRegex(token, character));
  return () => oneOf(characters);
}

function repeated(make: Maker, tokens: string[]): Maker {
  const next = tokens.at(-1) ?? '';
  const [, from, comma, to] = /^\{(\d+)(,?)(\d*)\}$/.exec(REPEATS[next] ?? next) ?? [];
  if (from === undefined) return make;
  tokens.pop();
  const least = Number(from);
  const most = to ? Number(to) : least + (comma ? OPEN_ENDED : 0);
  return () => {
    const text = Array.from({ length: randomInt(least, most + 1) }, make).join('');
    if (text.length > LONGEST) throw new RangeError(`the text is over ${LONGEST} characters long`);
    return text;
  };
}
