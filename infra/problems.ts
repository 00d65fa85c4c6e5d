/** Stands for a file's name. */
export const STANDARD_INPUT = '<stdin>';

/** Something wrong in a user's input, with where to find it. */
export interface Problem {
  readonly file?: string;
  readonly line?: number;
  readonly column?: number;
  /** In an audit of several clusters. The message names it too. */
  readonly cluster?: string;
  readonly message: string;
}

/** Every problem found in one pass, so that the user can fix them all at once. */
export class InputError extends Error {
  readonly problems: readonly Problem[];

  constructor(problems: readonly Problem[]) {
    const files = new Map(
      [...new Set(problems.map(({ file }) => file))].map((file, at) => [file, at]),
    );
    const rank = ({ file }: Problem) => files.get(file) ?? 0;
    const ordered = problems.toSorted(
      (left, right) => rank(left) - rank(right) || (left.line ?? 0) - (right.line ?? 0),
    );
    super(ordered.map(describeProblem).join('\n'));
    this.problems = ordered;
  }
}

export function describeProblem({ file, line, column, message }: Problem): string {
  return file ? `${[file, line, column].filter(Boolean).join(':')}: ${message}` : message;
}
