/**
 * Throw this when something that a policy depends on cannot be reached. Unlike other errors, its
 * message is shown to the requester, with code 503. Put anything private in `cause`.
 */
export class Unavailable extends Error {
  readonly unavailable = true;
}

/** Not `instanceof`: a policy loaded by the CLI carries its own copy of the class. */
export function isUnavailable(error: unknown): error is Unavailable {
  return error instanceof Error && 'unavailable' in error;
}
