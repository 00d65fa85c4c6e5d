/** An expression that an API server would not accept. `offset` is an index into its text. */
export class CompileError extends Error {
  constructor(
    message: string,
    readonly offset: number,
  ) {
    super(message);
  }
}

/** CEL's error value, worded as the API server words it. `||`, `&&`, `all` and `exists` may absorb one. */
export class EvaluationError extends Error {
  constructor(message: string) {
    // Expressions raise and absorb these in loops, and a stack costs more than the rest of a step.
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 0;
    super(message);
    Error.stackTraceLimit = stackTraceLimit;
  }
}

/** Evaluation was stopped at a limit. No operator absorbs it. */
export class LimitExceeded extends EvaluationError {}

export function fail(message: string): never {
  throw new EvaluationError(message);
}

export function noSuchOverload(): never {
  return fail('no such overload');
}

export function isAbsorbable(error: unknown): error is EvaluationError {
  return error instanceof EvaluationError && !(error instanceof LimitExceeded);
}
