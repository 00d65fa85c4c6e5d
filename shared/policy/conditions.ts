// What can be said of match conditions without CEL, which is large and so is handed in.
import type { MatchCondition } from 'kubernetes-types/admissionregistration/v1.js';
import type { AdmissionRequest } from '../review/request.ts';

/** Yes, no, or why it cannot be told. */
export type Match = boolean | { readonly unknown: string };

export type MeetsConditions = (
  conditions: readonly MatchCondition[],
  request: AdmissionRequest,
) => Match;

/** One "no" decides, whatever the others are. */
export function allOf(matches: readonly Match[]): Match {
  return !matches.includes(false) && (matches.find((match) => match !== true) ?? true);
}
