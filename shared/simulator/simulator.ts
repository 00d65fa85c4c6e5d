// This folder stands in for an API server wherever there is none: in `check`, `audit`, `invoke`,
// the audit job and the guard, and between the mutators of a bundle.

import type { ClusterReader } from '../cluster/client.ts';
import type { KubernetesObject } from '../kubernetes/resource.ts';
import type { Place } from '../naming/place.ts';
import type { MeetsConditions } from '../policy/conditions.ts';
import type { Log } from '../policy/context.ts';
import type { ClusterPolicy } from '../policy/deployed.ts';
import type { Watchdog } from '../policy/watchdog.ts';

export type Labels = Record<string, string>;

/** One cluster's policies, and what stands in for that cluster around a request. */
export interface Simulator {
  readonly place: Omit<Place, 'function'>;
  /** In the order in which mutators run. */
  readonly policies: readonly ClusterPolicy[];
  /** A function whose policies have no match conditions is built without it. */
  readonly meetsConditions: MeetsConditions | undefined;
  /** Without it, or without an answer from it, a namespace's labels are unknown. */
  readonly namespaceLabels?: (namespace: string) => Promise<Labels | undefined>;
  /** Where there is no cluster: the Namespace of this name, if the input tells of it. */
  readonly knownNamespace?: (name: string) => KubernetesObject | undefined;
  /** Ends the reason for a `skip` that is due to unknown labels. */
  readonly howToGiveLabels?: string;
  /** Without it, a policy that reads the cluster is skipped. */
  readonly connect?: (policy: ClusterPolicy, signal: AbortSignal) => ClusterReader;
  readonly log?: Log;
  readonly watchdog?: Watchdog;
  /** The object exists already, and nobody knows who created it. */
  readonly requesterUnknown?: boolean;
}
