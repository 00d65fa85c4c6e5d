import type { ClusterReader } from '../cluster/client.ts';
import type { Place } from '../naming/place.ts';
import type { BoundPolicy, Mode, Target } from '../policy/bind.ts';
import type { Log } from '../policy/context.ts';
import type { Interception } from '../policy/declaration.ts';

export type Filter = Pick<Interception, 'namespaceSelector' | 'objectSelector' | 'matchConditions'>;
export type Labels = Record<string, string>;

/** A policy as an API server knows it: one entry of a webhook configuration. */
export interface Hook {
  readonly name: string;
  readonly bound: BoundPolicy;
  readonly mode: Mode;
  /** From the config. It applies together with the policy's own. */
  readonly filter: Filter;
  /** Why the policy must not run here, if so. */
  readonly withheld?: string;
}

/** What stands in for the cluster around a request. */
export interface Setting {
  readonly place: Omit<Place, 'function'>;
  /** `undefined` if they cannot be known. */
  namespaceLabels(namespace: string): Promise<Labels | undefined>;
  readonly connect?: (hook: Hook, signal: AbortSignal) => ClusterReader;
  readonly log?: Log;
  /** The object exists already, and nobody knows who created it. */
  readonly requesterUnknown?: boolean;
}

/** The targets on which a hook sees whole objects being created. */
export function creationTargets({ bound }: Pick<Hook, 'bound'>): Target[] {
  return bound.targets.filter(
    ({ subresource, operations }) => !subresource && operations.includes('CREATE'),
  );
}
