/** Stands for a file's name. */
export const STANDARD_INPUT = '<stdin>';

/** Something wrong in a user's input, with where to find it. */
export interface Problem {
  readonly file?: string;
  readonly line?: number;
  readonly message: string;
}

/** Every problem found in one pass, so that the user can fix them all at once. */
export class InputError extends Error {
  readonly problems: readonly Problem[];

  constructor(problems: readonly Problem[]) {
    const ordered = problems.toSorted((left, right) => (left.line ?? 0) - (right.line ?? 0));
    super(ordered.map(describeProblem).join('\n'));
    this.problems = ordered;
  }
}

export function describeProblem({ file, line, message }: Problem): string {
  return file ? `${file}${line ? `:${line}` : ''}: ${message}` : message;
}
