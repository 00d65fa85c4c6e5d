import type { ICertificate } from 'aws-cdk-lib/aws-certificatemanager';
import type { ISecurityGroup, IVpc, SubnetSelection } from 'aws-cdk-lib/aws-ec2';
import type { RetentionDays } from 'aws-cdk-lib/aws-logs';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { Deployment } from '../config/deployment.ts';
import type { ConfigInput } from '../config/schema.ts';
import type { ClusterProps, ExemptionProps, FunctionProps } from './entry-props.ts';
import type { FleetStackProps } from './stack-props.ts';

/** The config as props, or a config file that `loadDeployment` has read. */
export type GatehouseProps = GatehouseConfigProps | GatehouseFileProps;

/** For a config that stays in a file, which `check`, `audit` and `dev` can then share. */
export interface GatehouseFileProps {
  /** The result of `loadDeployment`. */
  deployment: Deployment;
  /**
   * Which entry of `stacks` this construct is, or `name` for the clusters that name none.
   * @default - the only one
   */
  stack?: string;
}

/** The keys of `gatehouse.yaml`, and those that take other constructs. */
export interface GatehouseConfigProps {
  /** Of the webhook configurations and AWS resources: up to 22 lower-case letters, digits or hyphens. */
  name: string;
  /**
   * Ends each denial: where to ask, or to get an exemption. Up to 500 characters.
   * @default - none
   */
  help?: string;
  /**
   * The validators, mutators and jobs, by name. Mutators run in this order.
   * @default - none
   */
  functions?: Record<string, FunctionProps | null | undefined> | null;
  /**
   * The clusters that call the functions, by name.
   * @default - one cluster, named `default`
   */
  clusters?: Record<string, ClusterProps | null | undefined>;
  /**
   * The stacks of a fleet, by name. Make the construct once in each, with its own `stack`.
   * @default - one stack holds every cluster
   */
  stacks?: Record<string, FleetStackProps | null | undefined> | null;
  /**
   * Which entry of `stacks` this construct is, or `name` for the clusters that name none.
   * @default - the only one
   */
  stack?: string;
  /**
   * What `use` and other paths are relative to.
   * @default - the working directory
   */
  baseDir?: string;
  /**
   * Namespaces whose objects are never sent to a function.
   * @default []
   */
  exemptNamespaces?: string[];
  /**
   * Exempts `kube-system` and `kube-node-lease`, so that a cluster can recover during an outage.
   * @default true
   */
  exemptSystemNamespaces?: boolean;
  /**
   * Exemptions from every function.
   * @default []
   */
  exemptions?: ExemptionProps[];
  /**
   * Custom kinds that pod policies judge, as they do a Deployment.
   * @default []
   */
  workloadKinds?: WorkloadKindProps[];
  /**
   * How long a function trusts a cluster's token without reading Secrets Manager: 10 to 3600. A
   * rotated token can linger for as long. It is needed at synthesis, so give a literal number.
   * @default 60
   */
  tokenCacheSeconds?: number;
  /**
   * How long logs are kept: any finite period that CloudWatch offers. It may be a token.
   * @default 30
   */
  logRetentionDays?: RetentionDays | number;
  /**
   * Puts the access log under `/aws/vendedlogs/`, for an account whose log-delivery policy is full.
   * Changing it replaces the log group, and its events are lost.
   * @default false
   */
  vendedAccessLog?: boolean;
  /**
   * A limit for each route. A throttled call is a failed call.
   * @default - the account's quota
   */
  throttle?: ThrottleProps;
  /**
   * Where the functions that read a cluster run, to reach a private API server.
   * @default - no function runs in a VPC
   */
  vpc?: IVpc | VpcIdProps;
  /**
   * Which subnets of an `IVpc` to use. They need a route to Secrets Manager, and for EKS to its API.
   * @default - the private subnets
   */
  vpcSubnets?: SubnetSelection;
  /**
   * The security groups of the functions in an `IVpc`.
   * @default - a new group that allows all outbound traffic
   */
  securityGroups?: ISecurityGroup[];
  /**
   * A custom domain, which mutual TLS needs.
   * @default - clusters call the API's own host
   */
  domain?: DomainProps;
  /**
   * A file of PEM certificates for the webhooks' `caBundle`.
   * @default - Amazon's five roots
   */
  caBundleFile?: string;
  /**
   * The topic that the alarms notify.
   * @default - `alarmTopicArn`, or nobody is notified
   */
  alarmTopic?: ITopic;
  /**
   * The ARN of that topic, in place of `alarmTopic`. It may be a token.
   * @default - `alarmTopic`, or nobody is notified
   */
  alarmTopicArn?: string;
  /**
   * Only `createStack` reads it. In an app of your own, set it on the `Stack`.
   * @default true
   */
  terminationProtection?: boolean;
}

/** A custom kind that makes Pods from a template. */
export interface WorkloadKindProps {
  /** Such as `argoproj.io/v1alpha1`. */
  apiVersion: string;
  /** Such as `Rollout`. */
  kind: string;
  /** Such as `rollouts`. */
  plural: string;
  /** The dotted path of what has a Pod's `metadata` and `spec`, such as `spec.template`. */
  template: string;
}

/** API Gateway's limit for each route. */
export interface ThrottleProps {
  /** The steady number of calls a second. It may be a token. */
  ratePerSecond: number;
  /** How many calls may come at once. It may be a token. */
  burst: number;
}

/** A VPC by its IDs, which needs no lookup. Each list, or any of its items, may be a token. */
export interface VpcIdProps {
  /** Subnets with a route to Secrets Manager, and for EKS to its API. */
  subnetIds: string[];
  /** Groups that may reach each API server. */
  securityGroupIds: string[];
}

/** A custom domain for the API. */
export interface DomainProps {
  /** The host name. It is written into the clusters' manifests, so it cannot be a token. */
  name: string;
  /**
   * The ACM certificate for that name.
   * @default - `certificateArn`; one of the two is required
   */
  certificate?: ICertificate;
  /**
   * Its ARN, in place of `certificate`. It may be a token.
   * @default - `certificate`; one of the two is required
   */
  certificateArn?: string;
  /**
   * A file of the PEM certificates that sign `mtls` clients. It turns mutual TLS on.
   * @default - no mutual TLS
   */
  truststoreFile?: string;
  /**
   * A public ACM certificate that proves the domain is yours. Mutual TLS needs one when the
   * domain's own certificate is imported or private.
   * @default - `ownershipCertificateArn`, or none
   */
  ownershipCertificate?: ICertificate;
  /**
   * Its ARN, in place of `ownershipCertificate`. It may be a token.
   * @default - `ownershipCertificate`, or none
   */
  ownershipCertificateArn?: string;
}

type Satisfies<Expected, Actual extends Expected> = Actual;

/** Compiles only while the props accept every value that the config's schema does. */
export type AcceptedConfig = Satisfies<GatehouseConfigProps, ConfigInput>;
