/** Why an image is not verified. Of several, the one latest in this list came closest, and is told. */
export const REASONS = [
  'absent',
  'only-attested',
  'unreadable',
  'other-signer',
  'refused',
  'untrusted',
  'identity',
  'expired',
  'transparency',
  'other-image',
  'annotations',
  'count',
  'condition',
] as const;

export type Reason = (typeof REASONS)[number];

/** Its message continues "has a signature that …". */
export class Rejection extends Error {
  readonly reason: Reason;

  constructor(reason: Reason, message: string) {
    super(message);
    this.reason = reason;
  }
}

const LONGEST_QUOTE = 300;

/** For text from a signature, which anyone who can push may have written. */
export function quoted(text: unknown): string {
  return JSON.stringify(String(text).slice(0, LONGEST_QUOTE));
}
