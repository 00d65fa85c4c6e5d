import type { MatchCondition } from 'kubernetes-types/admissionregistration/v1.js';
import type { LabelSelector } from 'kubernetes-types/meta/v1.js';
import type { Permission } from '../cluster/permissions.ts';
import type { KubernetesObject, Operation, Resource } from '../kubernetes/resource.ts';
import type { Change } from './change.ts';
import type { Exemption } from './exemptions.ts';

export type FailurePolicy = 'Fail' | 'Ignore';

export interface AwsPermission {
  readonly actions: readonly string[];
  /** ARNs, in which `{partition}`, `{region}` and `{account}` stand for the stack's own. */
  readonly resources: readonly string[];
}

/** What any function needs from its surroundings. RBAC and IAM are generated from it. */
export interface Needs {
  readonly access?: readonly Permission[];
  readonly aws?: readonly AwsPermission[];
  /**
   * It contacts image registries. `check` and `audit` then run it only with `--registries`, and a job
   * holds it only if the job says this too.
   */
  readonly readsRegistries?: boolean;
  /** Objects to install before the webhooks, such as CRDs. */
  readonly prerequisites?: readonly KubernetesObject[];
  /** A Lambda layer, read from `layers/<name>` beside the config. `build` is the command for it. */
  readonly layer?: { readonly name: string; readonly build: string };
  /** The default for the config key of the same name. */
  readonly memoryMb?: number;
  /** Shown when the config is loaded, each after the function's name. */
  readonly warnings?: readonly string[];
}

/** Which requests a policy receives, and what happens when it cannot answer. */
export interface Interception {
  /** @default CREATE and UPDATE; for a mutator of Pods or Jobs, CREATE alone */
  readonly operations?: readonly Operation[];
  readonly namespaceSelector?: LabelSelector;
  readonly objectSelector?: LabelSelector;
  readonly matchConditions?: readonly MatchCondition[];
  /** Also judge requests in `kube-system` and the other exempt namespaces. */
  readonly includeExemptNamespaces?: boolean;
  /**
   * Also judge the writes that the API server makes for itself, such as those by which it charges
   * a ResourceQuota. Narrow them with `matchConditions`: it cannot start without some of them.
   */
  readonly includeApiServer?: boolean;
  /**
   * The policy is not about finalizers, so an update that only removes some is not sent, and an
   * object can always finish its deletion. Without it, that holds only for Kubernetes' own controllers.
   */
  readonly ignoresFinalizers?: boolean;
  /** The policy is incomplete unless Secrets reach it, although `on` may not name them. */
  readonly wantsSecrets?: boolean;
  /** `fail` treats a kind outside `on` as a fault instead of allowing it. @default 'allow' */
  readonly onUnexpectedKind?: 'allow' | 'fail';
  /** @default 'Fail' */
  readonly failurePolicy?: FailurePolicy;
  /** The webhook's timeout. @default 10 */
  readonly timeoutSeconds?: number;
  /** The share of that timeout that the policy may use, up to 0.8. @default 0.5 */
  readonly deadlineShare?: number;
}

/** One of the ways in which a request can come within a mutator's reach. */
export type Alternative = Pick<Interception, 'namespaceSelector' | 'matchConditions'>;

/** The document that a policy was written in, for another engine. */
export interface Origin {
  readonly kind: string;
  /** What denials, logs, reports and exemptions call the policy. */
  readonly name: string;
  readonly namespace?: string;
}

export interface PolicyDeclaration extends Needs, Interception {
  readonly on: readonly Resource[];
  /** Set by the engines that run a folder of YAML. Several policies may have the same. */
  readonly origin?: Origin;
  /** A key that `namespaceSelector` forbids. A namespace whose labels are unknown is taken to lack it. */
  readonly optOutLabel?: string;
  /** The config's mode can soften this one, and never harden it. @default 'enforce' */
  readonly strictestMode?: 'enforce' | 'warn' | 'audit';
  /** Also receive the config's `workloadKinds`. `podIn` finds their templates. @default false */
  readonly onWorkloadKinds?: boolean;
  /**
   * Validators: let an UPDATE through if it adds no violation. Turn it off for a rule that is not
   * about the object's content, such as a change freeze. @default true unless `access` is declared
   */
  readonly ratchet?: boolean;
  /**
   * The code cannot run away on any input: it has no open-ended loop, and no regular expression
   * that backtracks. A function of such policies alone starts no watchdog thread.
   */
  readonly bounded?: boolean;
  /** Adds the object's name to what `warn` is given, or kubectl shows it once for many objects. */
  readonly namesObjectInWarnings?: boolean;
  /**
   * It declares `access`, and can judge much without. Where there is no cluster, as in `check`, it
   * is then run and not skipped, for up to a minute. Every read fails as unavailable.
   * With `unless-it-reads`, it is given the input's Namespaces, and any other read skips it.
   */
  readonly judgesOffline?: boolean | 'unless-it-reads';
  /** Also keep the metrics of its reviews for each kind that `on` names. Each is billed. */
  readonly metricsByKind?: boolean;
  /** Exemptions that the policy takes in its params, so that their expiry is warned of too. */
  readonly ownExemptions?: readonly Pick<Exemption, 'reason' | 'expires' | 'clusters'>[];
  /**
   * Mutators: a request must also pass one of these. A selector cannot say "or", so each becomes a
   * webhook of its own, and a request that passes two is sent twice.
   */
  readonly anyOf?: readonly Alternative[];
  /** Mutators: run again if a later one changed the object. @default 'Never' */
  readonly reinvocationPolicy?: 'Never' | 'IfNeeded';
  /** Mutators of a folder: neighbours that say this take turns until none changes the object. */
  readonly untilStable?: boolean;
  /** Mutators of a folder: neighbours of the same `turn` do not run again for each other's edits. */
  readonly turn?: string;
}

/** Writes that wake a job. They are chosen as a validator's requests are. */
export interface WakeRule
  extends Pick<
    Interception,
    | 'namespaceSelector'
    | 'objectSelector'
    | 'matchConditions'
    | 'includeExemptNamespaces'
    | 'includeApiServer'
  > {
  readonly on: readonly Resource[];
  /** @default CREATE, UPDATE and DELETE */
  readonly operations?: readonly Change['operation'][];
}

export interface JobDeclaration extends Needs {
  readonly everyMinutes: number;
  /** A write that matches any of these starts a pass for its cluster, ahead of the schedule. */
  readonly wakeOn?: readonly WakeRule[];
  /** For one pass. @default nine tenths of the interval, and at most Lambda's 900 */
  readonly timeoutSeconds?: number;
}

/** Each field may be given as a function of the params. */
export type FromParams<Declaration, Params, More extends unknown[] = []> = {
  readonly [Key in keyof Declaration]:
    | Declaration[Key]
    | ((params: Params, ...more: More) => Declaration[Key]);
};
