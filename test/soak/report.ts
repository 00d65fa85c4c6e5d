import { markdownTable, rounded } from '../bench/statistics.ts';

const OUTCOMES = {
  'right verdict': 'The right verdict, and patch',
  'failure policy': 'A policy could not judge, and its failure policy was followed',
  'no answer': "HTTP 500 or 503, which leaves it to the API server's failure policy",
  'stranger refused': 'A wrong token, refused',
};
const WRONG = "A wrong verdict, a wrong token let in, or another review's uid";

export const isWrong = ({ outcome }) => !(outcome in OUTCOMES);
export const countOf = (results, wanted) =>
  results.filter(({ outcome }) => outcome === wanted).length;

/** The figures of docs/reference/performance.md, as Markdown. */
export function reportOf({ seed, episodes, seconds, targets, results, growths }) {
  const count = (number) => number.toLocaleString('en');
  const totals = [
    ...Object.entries(OUTCOMES).map(([key, words]) => [words, count(countOf(results, key))]),
    [WRONG, results.filter(isWrong).length],
  ];
  const rowOf = (target) => {
    const own = results.filter((each) => each.target === target);
    const grown = growths.filter((each) => each.target === target);
    const [worst] = grown.toSorted((left, right) => right.bytes - left.bytes);
    return [
      target,
      ...Object.keys(OUTCOMES).map((key) => count(countOf(own, key))),
      own.filter(isWrong).length,
      grown.length,
      worst ? `${rounded(worst.bytes / 1e6)} MB over ${count(worst.answers)} answers` : '',
    ];
  };
  const most = Math.max(...growths.map(({ bytes }) => bytes));
  return [
    `Seed ${seed}: ${count(results.length)} reviews to ${targets.length} artifacts, through ${episodes} faults, in ${Math.round(seconds)} s.`,
    markdownTable(['Outcome', 'Reviews'], totals),
    `Of ${growths.length} processes that were never killed, the live heap of none grew by more than ${rounded(most / 1e6)} MB.`,
    markdownTable(
      ['Artifact', ...Object.keys(OUTCOMES), 'wrong', 'processes watched', 'largest growth'],
      targets.map(rowOf),
    ),
  ].join('\n\n');
}
