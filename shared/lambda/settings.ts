import type { CallerAuth } from '../callers/authenticate.ts';
import type { Mode } from '../policy/bind.ts';

export interface ClusterSettings {
  readonly auth: CallerAuth;
  readonly mode: Mode;
  /** The EKS cluster to sign in to. Without it the function uses its stored account. */
  readonly eks?: string;
}

/** What a bundle knows of its deployment. It is baked in, and holds no secret. */
export interface FunctionSettings {
  readonly deployment: string;
  readonly function: string;
  readonly clusters: Readonly<Record<string, ClusterSettings>>;
}

/** Answers for removed functions. No configured function can have this name. */
export const FALLBACK_FUNCTION = '_fallback';
export const FALLBACK_TIMEOUT_SECONDS = 10;

/** Asks a function about itself. An API server cannot send it, so it bypasses no policy. */
export const PROBE_HEADER = 'x-gatehouse-probe';

export interface ProbeAnswer {
  readonly function: string;
  readonly mode?: Mode;
  /** Present when the probe's value was `access`. */
  readonly accessProblems?: readonly string[];
}

/** Set by `dev`, where every cluster is reached through the kubeconfig that it was given. */
export const STORED_ACCOUNTS_VARIABLE = 'GATEHOUSE_STORED_ACCOUNTS';

/** Where a function's layer is: `/opt` on Lambda. */
export const LAYER_VARIABLE = 'GATEHOUSE_LAYER_DIR';
