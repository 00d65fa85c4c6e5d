import { redactorFor } from '../policy/redact.ts';
import type { Problem, Rendering } from './model/program.ts';
import type { Stores } from './model/store.ts';

const LONGEST_LINE = 400;
const MOST_LINES = 20;
const LINES_AROUND = 3;
const WITHHELD = 'the reason is withheld, as the line holds Secret data or fetched text';
const WORD_BREAK = /[\s,:=()"'#\\]+/;
/** Redaction looks for each hidden word in the whole text. Past this many steps, all of it goes. */
const MOST_STEPS = 2e9;

/** Makes messages fit to show: free of Secret values and fetched text, and short. */
export function presenterFor(stores: Stores, { files, sensitive = [] }: Rendering) {
  let hidden: string[] | undefined;
  let redactor: ((text: string) => string) | undefined;
  // A checker quotes single words and arguments, so each is hidden on its own. Nothing shorter is:
  // blanking any part of a value would let a requester guess the whole, a letter at a time.
  const redact = (text: string) => {
    hidden ??= [...new Set(sensitive.flatMap((value) => [value, ...value.split(WORD_BREAK)]))];
    if (hidden.length * text.length > MOST_STEPS) return '[redacted]';
    redactor ??= redactorFor([
      ...Object.values(stores).flatMap(({ objects }) => objects),
      { kind: 'Secret', stringData: { ...hidden } },
    ]);
    return redactor(text);
  };
  // Cut only after redaction, which needs whole values.
  const show = (text: string) => shorten(redact(text));

  const linesOf = ({ at }: Problem) =>
    (at && files.get(at.file)?.replace(/\n$/, '').split('\n')) ?? [];

  /** A checker may quote any part of the line, and a part would not be recognised. */
  function isWithheld(problem: Problem): boolean {
    const faulty = problem.at && linesOf(problem)[problem.at.line - 1];
    return faulty !== undefined && redact(faulty) !== faulty;
  }

  function showProblem(problem: Problem): string {
    const { phase, message, at } = problem;
    const lines = linesOf(problem);
    if (!at || lines[at.line - 1] === undefined) return `phase ${phase}: ${show(message)}`;
    const said = isWithheld(problem) ? `${at.file}:${at.line} is refused; ${WITHHELD}` : message;
    return `phase ${phase}: ${show(said)}\n${show(excerpt(lines, at.line))}`;
  }

  /** Without the lines around it, since kubectl would print each as a warning of its own. */
  function showWarning(problem: Problem): string {
    const { phase, message, at } = problem;
    const place = at ? `${at.file}:${at.line}: ` : '';
    return `phase ${phase}: ${show(`${place}${isWithheld(problem) ? WITHHELD : message}`)}`;
  }

  return { show, showProblem, showWarning };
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
