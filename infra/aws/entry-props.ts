import type { ICluster } from 'aws-cdk-lib/aws-eks';
import type { ICluster as IClusterV2 } from 'aws-cdk-lib/aws-eks-v2';
import type { Mode } from '../../shared/policy/bind.ts';

/** One entry of `functions`. A value may be a token only where its comment says so. */
export interface FunctionProps {
  /**
   * A built-in, or `./path/to/policy.ts`.
   * @default - the entry's name
   */
  readonly use?: string;
  /**
   * Whether a violation is denied, warned about or only logged, or the function is not called.
   * @default "enforce"
   */
  readonly mode?: Mode;
  /**
   * Checked against the policy's schema, and baked into its artifact. Not a place for secrets.
   * @default - none
   */
  readonly params?: unknown;
  /**
   * Variables that the policy reads from `process.env`, set on every Lambda that holds it. The
   * values may be tokens, such as a table's name. Not a place for secrets.
   * @default - none
   */
  readonly environment?: Readonly<Record<string, string>>;
  /**
   * Entries with the same bundle ship as one validator and one mutator.
   * @default - the entry has a Lambda of its own
   */
  readonly bundle?: string;
  /**
   * Also keep a Lambda of its own, while it moves into or out of its bundle.
   * @default false
   */
  readonly keepOwnFunction?: boolean;
  /**
   * What happens when there is no verdict. The modes `warn` and `audit` always use `Ignore`.
   * @default - the policy's, or `Fail`
   */
  readonly failurePolicy?: 'Fail' | 'Ignore';
  /**
   * Up to 30 for a webhook, and 900 for a job.
   * @default - the policy's, or 10
   */
  readonly timeoutSeconds?: number;
  /**
   * Only objects in namespaces with these labels are sent.
   * @default - every namespace
   */
  readonly namespaceSelector?: LabelSelectorProps;
  /**
   * Only objects with these labels are sent. Whoever writes an object chooses its labels.
   * @default - every object
   */
  readonly objectSelector?: LabelSelectorProps;
  /**
   * Up to 48 conditions that the API server evaluates. A request is sent if all of them hold.
   * @default - none
   */
  readonly matchConditions?: readonly MatchConditionProps[];
  /**
   * Lets Secrets leave the cluster for this function.
   * @default false
   */
  readonly sendSecrets?: boolean;
  /**
   * Exemptions from this function.
   * @default - none
   */
  readonly exemptions?: readonly ExemptionProps[];
  /**
   * Allows an UPDATE that adds no violation.
   * @default - the policy's
   */
  readonly ratchet?: boolean;
  /**
   * How often a job runs.
   * @default - the job's
   */
  readonly everyMinutes?: number;
  /**
   * Lambda gives CPU in proportion to it. Outside a bundle it may be a token.
   * @default - the policy's, or 512
   */
  readonly memoryMb?: number;
  /**
   * Both a guarantee and a cap. Outside a bundle it may be a token.
   * @default - the account's unreserved concurrency is shared
   */
  readonly reservedConcurrency?: number;
  /**
   * Instances that are kept warm, at a price. Outside a bundle it may be a token.
   * @default - none
   */
  readonly provisionedConcurrency?: number;
  /**
   * Whether it runs in the `vpc`, if there is one.
   * @default - whether it reads the cluster
   */
  readonly inVpc?: boolean;
}

/** One entry of `clusters`. */
export interface ClusterProps {
  /**
   * A mode by function, in place of the function's own.
   * @default {}
   */
  readonly modes?: Readonly<Record<string, Mode>>;
  /**
   * How the API server proves who it is. A managed control plane can only use `path`.
   * @default "path"
   */
  readonly auth?: 'path' | 'bearer' | 'mtls';
  /**
   * Of the `mtls` client certificate.
   * @default - the cluster's name
   */
  readonly commonName?: string;
  /**
   * How functions read the cluster.
   * @default - with service accounts that `gatehouse install` makes
   */
  readonly access?: ClusterAccessProps;
  /**
   * Installs the webhooks on `cdk deploy`, and removes them on `cdk destroy`. It needs `access.eks`.
   * @default false
   */
  readonly installOnDeploy?: boolean;
}

/** The way into a cluster: `eks` or `server`, not both. */
export interface ClusterAccessProps {
  /**
   * An EKS cluster in the stack's account and region, or its name, which may be a token. Functions
   * sign in with their IAM roles, so its authentication mode must include `API`.
   * @default - functions use service accounts
   */
  readonly eks?: string | ICluster | IClusterV2;
  /**
   * The API server's URL as Lambda reaches it.
   * @default - the address in the kubeconfig of the first `gatehouse install`
   */
  readonly server?: string;
}

/**
 * Lets requests pass unjudged. It needs namespaces, names, labels, users or groups.
 * Every key that is given must match. In a list any item will do, and an item may end in `*`.
 */
export interface ExemptionProps {
  /** Logged with each use. */
  readonly reason: string;
  /**
   * A date, which lasts to the end of that day in UTC, or a time.
   * @default - never
   */
  readonly expires?: string;
  /**
   * The entries of `clusters` in which it applies.
   * @default - every cluster
   */
  readonly clusters?: readonly string[];
  /**
   * The object's namespace is one of these.
   * @default - any namespace
   */
  readonly namespaces?: readonly string[];
  /**
   * The object's name is one of these.
   * @default - any name
   */
  readonly names?: readonly string[];
  /**
   * The object has all of these labels.
   * @default - any labels
   */
  readonly labels?: Readonly<Record<string, string>>;
  /**
   * The request comes from one of these users.
   * @default - any user
   */
  readonly users?: readonly string[];
  /**
   * The request's user is in one of these groups.
   * @default - any group
   */
  readonly groups?: readonly string[];
}

/** A Kubernetes label selector. */
export interface LabelSelectorProps {
  /**
   * Labels that must have these values.
   * @default - none
   */
  readonly matchLabels?: Readonly<Record<string, string>>;
  /**
   * Requirements that must all hold.
   * @default - none
   */
  readonly matchExpressions?: readonly LabelRequirementProps[];
}

/** One requirement of a label selector. */
export interface LabelRequirementProps {
  /** The label's key. */
  readonly key: string;
  /** How the label is compared. */
  readonly operator: 'In' | 'NotIn' | 'Exists' | 'DoesNotExist';
  /**
   * Required with `In` and `NotIn`, and refused otherwise.
   * @default - none
   */
  readonly values?: readonly string[];
}

/** A condition that the API server evaluates before it calls. */
export interface MatchConditionProps {
  /** Shown in the API server's errors. */
  readonly name: string;
  /** In CEL. */
  readonly expression: string;
}
