import type { ICluster } from 'aws-cdk-lib/aws-eks';
import type { ICluster as IClusterV2 } from 'aws-cdk-lib/aws-eks-v2';
import type { Mode } from '../../shared/policy/bind.ts';

/** One entry of `functions`. A value may be a token only where its comment says so. */
export interface FunctionProps {
  /**
   * A built-in, `./path/to/policy.ts`, or a YAML file or folder of another engine's policies.
   * @default - the entry's name
   */
  use?: string;
  /**
   * Whether a violation is denied, warned about or only logged, or the function is not called.
   * @default "enforce"
   */
  mode?: Mode;
  /**
   * Checked against the policy's schema, and baked into its artifact. Not a place for secrets.
   * @default - none
   */
  params?: unknown;
  /**
   * Variables that the policy reads from `process.env`, set on every Lambda that holds it. The
   * values may be tokens, such as a table's name. Not a place for secrets.
   * @default - none
   */
  environment?: Record<string, string>;
  /**
   * Entries with the same bundle ship as one validator and one mutator.
   * @default - the entry has a Lambda of its own
   */
  bundle?: string;
  /**
   * Also keep a Lambda of its own, while it moves into or out of its bundle.
   * @default false
   */
  keepOwnFunction?: boolean;
  /**
   * Ends its denials. Up to 500 characters.
   * @default - the top-level `help`
   */
  help?: string;
  /**
   * What happens when there is no verdict. The modes `warn` and `audit` always use `Ignore`.
   * @default - the policy's, or `Fail`
   */
  failurePolicy?: 'Fail' | 'Ignore';
  /**
   * Up to 30 for a webhook, and 900 for a job.
   * @default - the policy's, or 10
   */
  timeoutSeconds?: number;
  /**
   * Only objects in namespaces with these labels are sent.
   * @default - every namespace
   */
  namespaceSelector?: LabelSelectorProps;
  /**
   * Only objects with these labels are sent. Whoever writes an object chooses its labels.
   * @default - every object
   */
  objectSelector?: LabelSelectorProps;
  /**
   * Up to 48 conditions that the API server evaluates. A request is sent if all of them hold.
   * @default - none
   */
  matchConditions?: MatchConditionProps[];
  /**
   * Lets Secrets leave the cluster for this function.
   * @default false
   */
  sendSecrets?: boolean;
  /**
   * Exemptions from this function.
   * @default - none
   */
  exemptions?: ExemptionProps[];
  /**
   * Allows an UPDATE that adds no violation.
   * @default - the policy's
   */
  ratchet?: boolean;
  /**
   * How often a job runs.
   * @default - the job's
   */
  everyMinutes?: number;
  /**
   * Whether the writes that a job names in `wakeOn` start a pass. Without it, only its schedule does.
   * @default true
   */
  wake?: boolean;
  /**
   * Lambda gives CPU in proportion to it. Outside a bundle it may be a token.
   * @default - the policy's, or 512
   */
  memoryMb?: number;
  /**
   * Both a guarantee and a cap. Outside a bundle it may be a token.
   * @default - the account's unreserved concurrency is shared
   */
  reservedConcurrency?: number;
  /**
   * Instances that are kept warm, at a price. Outside a bundle it may be a token.
   * @default - none
   */
  provisionedConcurrency?: number;
  /**
   * Whether it runs in the `vpc`, if there is one.
   * @default - whether it reads the cluster
   */
  inVpc?: boolean;
}

/** One entry of `clusters`. */
export interface ClusterProps {
  /**
   * The entry of `stacks` that serves it.
   * @default - the stack that is named as the deployment is
   */
  stack?: string;
  /**
   * Another stack, to which `gatehouse switch` can point it.
   * @default - none
   */
  standby?: string;
  /**
   * The kubeconfig context with which commands reach it.
   * @default - the current one
   */
  context?: string;
  /**
   * By entry of `functions`: laid over the entry's params, key by key.
   * @default - none
   */
  params?: Record<string, Record<string, unknown>>;
  /**
   * A mode by function, in place of the function's own.
   * @default {}
   */
  modes?: Record<string, Mode>;
  /**
   * How the API server proves who it is. A managed control plane can only use `path`.
   * @default "path"
   */
  auth?: 'path' | 'bearer' | 'mtls';
  /**
   * Of the `mtls` client certificate.
   * @default - the cluster's name
   */
  commonName?: string;
  /**
   * How functions read the cluster.
   * @default - with service accounts that `gatehouse install` makes
   */
  access?: ClusterAccessProps;
  /**
   * Installs the webhooks on `cdk deploy`, and removes them on `cdk destroy`. It needs `access.eks`.
   * @default false
   */
  installOnDeploy?: boolean;
}

/** The way into a cluster: `eks` or `server`, not both. */
export interface ClusterAccessProps {
  /**
   * An EKS cluster in the stack's account and region, or its name, which may be a token. Functions
   * sign in with their IAM roles, so its authentication mode must include `API`.
   * @default - functions use service accounts
   */
  eks?: string | ICluster | IClusterV2;
  /**
   * What stands for that cluster in logical IDs, which must not change while it is deployed. When
   * `eks` goes from a literal name to a token, set this to that name.
   * @default - its name if that is known at synthesis, or else a hash of the token
   */
  eksKey?: string;
  /**
   * The API server's URL as Lambda reaches it.
   * @default - the address in the kubeconfig of the first `gatehouse install`
   */
  server?: string;
}

/**
 * Lets requests pass unjudged. It needs namespaces, names, labels, users or groups.
 * Every key that is given must match. In a list any item will do, and an item may end in `*`.
 */
export interface ExemptionProps {
  /** Logged with each use. */
  reason: string;
  /**
   * A date, which lasts to the end of that day in UTC, or a time.
   * @default - never
   */
  expires?: string;
  /**
   * The policies of a folder that it is for, each a name or `Kind/name`.
   * @default - the whole entry
   */
  policies?: string[];
  /**
   * The entries of `clusters` in which it applies.
   * @default - every cluster
   */
  clusters?: string[];
  /**
   * The object's namespace is one of these.
   * @default - any namespace
   */
  namespaces?: string[];
  /**
   * The object's name is one of these.
   * @default - any name
   */
  names?: string[];
  /**
   * The object has all of these labels.
   * @default - any labels
   */
  labels?: Record<string, string>;
  /**
   * The request comes from one of these users.
   * @default - any user
   */
  users?: string[];
  /**
   * The request's user is in one of these groups.
   * @default - any group
   */
  groups?: string[];
}

/** A Kubernetes label selector. */
export interface LabelSelectorProps {
  /**
   * Labels that must have these values.
   * @default - none
   */
  matchLabels?: Record<string, string>;
  /**
   * Requirements that must all hold.
   * @default - none
   */
  matchExpressions?: LabelRequirementProps[];
}

/** One requirement of a label selector. */
export interface LabelRequirementProps {
  /** The label's key. */
  key: string;
  /** How the label is compared. */
  operator: 'In' | 'NotIn' | 'Exists' | 'DoesNotExist';
  /**
   * Required with `In` and `NotIn`, and refused otherwise.
   * @default - none
   */
  values?: string[];
}

/** A condition that the API server evaluates before it calls. */
export interface MatchConditionProps {
  /** Shown in the API server's errors. */
  name: string;
  /** In CEL. */
  expression: string;
}
