import type { ObjectMeta } from 'kubernetes-types/meta/v1.js';
import type { ClusterReader } from '../../cluster/client.ts';
import type { AdmissionRequest } from '../../review/request.ts';
import { Reads } from './reads.ts';
import type { Fields } from './result.ts';

/** By dotted path, such as `request.operation` or `settings.data.mode`. */
export type SuppliedValues = Readonly<Record<string, unknown>>;

/** What a test states, in place of what a cluster would answer. */
export interface Supplied {
  /** They override context entries, and the fields of `request`. */
  readonly values?: SuppliedValues;
  /** By the rule's name. One of autogen falls back on the rule that it was made from. */
  readonly rules?: Readonly<
    Record<
      string,
      {
        readonly values?: SuppliedValues;
        /** One value for each turn of a `foreach`. */
        readonly foreachValues?: Readonly<Record<string, readonly unknown[]>>;
      }
    >
  >;
  /** Of the request's namespace. */
  readonly namespaceLabels?: Readonly<Record<string, string>>;
  readonly roles?: readonly string[];
  readonly clusterRoles?: readonly string[];
}

/** A validator's or a mutator's context is one. */
export interface ReviewInput {
  readonly request: Omit<AdmissionRequest, 'uid' | 'object' | 'oldObject'>;
  /** On DELETE, the object that is being deleted. */
  readonly object: object;
  readonly oldObject?: object;
  readonly cluster: ClusterReader;
  readonly signal?: AbortSignal;
  readonly supplied?: Supplied;
  /** The `namespaceSelector` of every `match` is known to hold, so the Namespace is not read for it. */
  readonly namespaceSelected?: boolean;
}

export type Judged = Fields & { readonly metadata?: ObjectMeta };

/** One request, before one policy. */
export interface Review extends ReviewInput {
  readonly object: Judged;
  readonly oldObject?: Judged;
  readonly reads: Reads;
  /** Those that a rule has read. No message may show their values. */
  readonly secrets: object[];
}

export function startReview(input: ReviewInput): Review {
  const { request, cluster, signal, supplied, namespaceSelected } = input;
  return {
    request,
    object: input.object as Judged,
    oldObject: input.oldObject as Judged | undefined,
    cluster,
    signal,
    supplied,
    namespaceSelected,
    reads: new Reads(),
    secrets: [],
  };
}
