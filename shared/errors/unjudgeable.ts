import { Unavailable } from './unavailable.ts';

/**
 * The object itself keeps a policy from an answer, as when an expression reads a field that it
 * lacks. The failure policy decides, and the requester sees the message. It is no outage: trying
 * again does not help, and an audit counts it as a finding and keeps its totals.
 */
export class Unjudgeable extends Unavailable {
  readonly unjudgeable = true;
}
