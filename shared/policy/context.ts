import type { ClusterReader, ClusterWriter } from '../cluster/client.ts';
import type { Place } from '../naming/place.ts';
import type { AdmissionRequest } from '../review/request.ts';
import type { StatusCode } from '../review/status.ts';

export type Log = (message: string, fields?: Record<string, unknown>) => void;

interface RunContext<Params> {
  readonly params: Params;
  readonly place: Place;
  /** Aborts at the deadline. Pass it to anything that waits. */
  readonly signal: AbortSignal;
  remainingMs(): number;
  /** Writes one JSON line to the function's log. */
  readonly log: Log;
}

export interface MutateContext<T, Params> extends RunContext<Params> {
  /** For a mutator, a draft to edit in place. On DELETE, the object that is being deleted. */
  readonly object: T;
  /** The stored object, on UPDATE and DELETE. */
  readonly oldObject: T | undefined;
  /** The object's name or, before one has been generated, its prefix. */
  readonly name: string;
  /** From the request, since the object may not state it. */
  readonly namespace: string | undefined;
  readonly request: Omit<AdmissionRequest, 'uid' | 'object' | 'oldObject'>;
  /** Reads what the policy declares in `access`. */
  readonly cluster: ClusterReader;
  /** Shows a message to the requester, whatever the verdict. */
  warn(message: string): void;
}

export interface ValidateContext<T, Params> extends MutateContext<T, Params> {
  /** Records a violation and returns, so that one denial can list them all. */
  deny(field: string, message: string, options?: { code: StatusCode }): void;
}

export interface JobContext<Params> extends RunContext<Params> {
  readonly cluster: ClusterWriter;
}
