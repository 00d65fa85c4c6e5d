import type { CallerAuth } from '../callers/authenticate.ts';
import type { Mode } from '../policy/bind.ts';
import type { DeployedPolicy } from '../policy/deployed.ts';
import type { BoundJob } from '../policy/run-job.ts';
import type { WokenJob } from '../wake/admitted.ts';

export interface ClusterSettings {
  readonly auth: CallerAuth;
  /** The EKS cluster to sign in to. Without it the function uses its stored account. */
  readonly eks?: string;
}

/** What a function knows of its deployment. It is baked into the artifact, and holds no secret. */
export interface FunctionSettings {
  readonly deployment: string;
  /** Of a named stack: what its secrets, queues and metrics are named after. */
  readonly stack?: string;
  readonly function: string;
  readonly clusters: Readonly<Record<string, ClusterSettings>>;
  /** How long a cluster's token is trusted without a read, where that is not the default. */
  readonly tokenCacheSeconds?: number;
  /** The bundle whose validator or mutator this is, if any. */
  readonly bundle?: string;
  /** The jobs that it wakes, if it is the waker. */
  readonly woken?: readonly WokenJob[];
}

/** The code that a function holds: its policies, and the job that it runs, if it is one. */
export interface HeldCode {
  readonly policies: readonly DeployedPolicy[];
  readonly job?: HeldJob;
}

export interface HeldJob extends Pick<DeployedPolicy, 'modes'> {
  readonly bound: BoundJob;
  /** In place of `bound`, by the clusters that have params of their own. */
  readonly variants?: ReadonlyMap<string, BoundJob>;
}

export function jobIn(cluster: string, { bound, variants }: HeldJob): BoundJob {
  return variants?.get(cluster) ?? bound;
}

/** What the function's AWS resources are named after. */
export function stackOf({ deployment, stack = deployment }: FunctionSettings): string {
  return stack;
}

/** Answers for removed functions. No configured function can have this name. */
export const FALLBACK_FUNCTION = '_fallback';

/** Asks a function about itself. An API server cannot send it, so it bypasses no policy. */
export const PROBE_HEADER = 'x-gatehouse-probe';

export interface ProbeAnswer {
  readonly function: string;
  readonly mode?: Mode;
  /** Present when the probe's value was `access`. */
  readonly accessProblems?: readonly string[];
  /** From the waker, to the same probe: why it cannot send to the job's queue. */
  readonly queueProblem?: string;
}

/** Set by `dev`, where every cluster is reached through the kubeconfig that it was given. */
export const STORED_ACCOUNTS_VARIABLE = 'GATEHOUSE_STORED_ACCOUNTS';

/** Where a function's layer is: `/opt` on Lambda. */
export const LAYER_VARIABLE = 'GATEHOUSE_LAYER_DIR';
