/** What came of one expectation of a user's test. */
export interface CaseResult {
  /** The group that the case is in, within its file. */
  readonly test: string;
  readonly name: string;
  /** `skipped` is what the file itself asks for. `not-run` is a case that could not be run. */
  readonly outcome: 'passed' | 'failed' | 'skipped' | 'not-run';
  /** What was expected and what was found, or why it did not run. */
  readonly message?: string;
}

/** The test files of one engine. Each format is listed in infra/test-runs/formats.ts. */
export interface SuiteFormat {
  /** Whether a document is such a test. */
  recognises(document: unknown): boolean;
  /** It throws an `InputError` if the file cannot be understood at all. */
  run(document: unknown, file: string): AsyncIterable<CaseResult>;
}
