import { redactorFor } from '../policy/redact.ts';
import type { Problem, Rendering } from './model/program.ts';
import type { Stores } from './model/store.ts';

const LONGEST_LINE = 400;
const MOST_LINES = 20;
const LINES_AROUND = 3;
const WORD_BREAK = /[\s,:=()"'#\\]+/;

/** Makes messages fit to show: free of Secret values, and short. */
export function presenterFor(stores: Stores, { files, sensitive = [] }: Rendering) {
  let redactor: ((text: string) => string) | undefined;
  // A checker quotes single words and arguments, so each is hidden on its own. Nothing shorter is:
  // blanking any part of a value would let a requester guess the whole, a letter at a time.
  const redact = (text: string) => {
    redactor ??= redactorFor([
      ...Object.values(stores).flatMap(({ objects }) => objects),
      {
        kind: 'Secret',
        stringData: { ...sensitive.flatMap((value) => [value, ...value.split(WORD_BREAK)]) },
      },
    ]);
    return redactor(text);
  };
  // Cut only after redaction, which needs whole values.
  const show = (text: string) => shorten(redact(text));

  function showProblem({ phase, message, at }: Problem): string {
    const lines = (at && files.get(at.file)?.replace(/\n$/, '').split('\n')) ?? [];
    const faulty = at && lines[at.line - 1];
    if (!at || faulty === undefined) return `phase ${phase}: ${show(message)}`;
    // A checker may quote any part of the line, and a part would not be recognised.
    const said =
      redact(faulty) === faulty
        ? message
        : `${at.file}:${at.line} is refused; the reason is withheld, as the line holds Secret data`;
    return `phase ${phase}: ${show(said)}\n${show(excerpt(lines, at.line))}`;
  }

  return { show, showProblem };
}

/** The numbered lines around one, which is marked. */
function excerpt(lines: readonly string[], marked: number): string {
  const first = Math.max(1, marked - LINES_AROUND);
  const shown = lines.slice(first - 1, marked + LINES_AROUND);
  const width = String(first + shown.length - 1).length;
  return shown
    .map((content, offset) => {
      const number = first + offset;
      const label = `${number === marked ? '>' : ' '} ${String(number).padStart(width)}`;
      return `${label} | ${content}`.trimEnd();
    })
    .join('\n');
}

function shorten(text: string): string {
  return text
    .split('\n', MOST_LINES + 1)
    .map((line, at) => (at === MOST_LINES ? '…' : line))
    .map((line) => (line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE)}…` : line))
    .join('\n');
}
