import type { ClusterReader, ClusterWriter } from '../cluster/client.ts';
import type { Transport } from '../cluster/transport.ts';
import type { KubernetesObject, WorkloadKind } from '../kubernetes/resource.ts';
import type { Place } from '../naming/place.ts';
import type { AdmissionRequest } from '../review/request.ts';
import type { Mode } from './bind.ts';
import type { Change } from './change.ts';
import type { MeetsConditions } from './conditions.ts';
import type { Violation } from './decision.ts';
import type { ClusterPolicy } from './deployed.ts';
import type { Watchdog } from './watchdog.ts';

/** Writes one line, with `fields` as JSON. */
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

/** What a mutator is given. */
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
  /** The policy's own, in this cluster. It is applied to whatever the policy does. */
  readonly mode: Mode;
  /** Reads what the policy declares in `access`. */
  readonly cluster: ClusterReader;
  /** The config's custom kinds that make Pods. */
  readonly workloadKinds: readonly WorkloadKind[];
  /** Shows a message to the requester, whatever the verdict. */
  warn(message: string): void;
  /** Records that the object was passed over, so that no report counts it as a pass. */
  skip(reason: string): void;
}

/** What a validator is given. */
export interface ValidateContext<T, Params> extends MutateContext<T, Params> {
  /** Records a violation and returns, so that one denial can list them all. */
  deny(
    field: string,
    message: string,
    options?: Pick<Violation, 'code' | 'offence' | 'mode'>,
  ): void;
}

/** What a job is given, for one pass over one cluster. */
export interface JobContext<Params> extends RunContext<Params> {
  readonly cluster: ClusterWriter;
  /**
   * The writes that woke the job, without repeats. Each was given time to be stored, and may have
   * been denied after all. Undefined when the pass must look at everything.
   */
  readonly changes?: readonly Change[];
  /**
   * Whether the config exempts an object, by its namespace or an exemption. A Namespace lives in
   * itself. Nothing holds a job back from such an object, so ask before you write to it.
   */
  isExempt(object: Partial<KubernetesObject>): boolean;
}

/** What a job is given that judges by the deployment's policies. */
export interface JudgingJobContext<Params> extends JobContext<Params> {
  /** Those that its function holds, with their modes in this cluster. */
  readonly policies: readonly ClusterPolicy[];
  /** The names of those that it asked for, and that need an IAM role, a layer or registries. */
  readonly leftOut: readonly string[];
  /** Through which those policies read the cluster, each within its own `access`. */
  readonly transport: Transport;
  readonly watchdog?: Watchdog;
  /** Absent if none of those policies has a match condition. */
  readonly meetsConditions?: MeetsConditions;
  /** Publishes counts as metrics of this cluster. */
  measure(counts: Readonly<Record<string, number>>): void;
}
