import type { ThrottleProps, VpcIdProps } from './props.ts';

/** One entry of `stacks`. No value may be a token. */
export interface FleetStackProps {
  /**
   * The AWS account. Only `createStack` sets it on the `Stack`.
   * @default - that of the credentials
   */
  account?: string;
  /**
   * The region. Only `createStack` sets it on the `Stack`.
   * @default - that of the shell
   */
  region?: string;
  /**
   * The AWS profile with which commands reach the stack.
   * @default - that of the shell
   */
  profile?: string;
  /**
   * An IAM role that commands assume to reach the stack.
   * @default - none
   */
  role?: string;
  /**
   * This stack's limit for each route.
   * @default - the top-level one
   */
  throttle?: ThrottleProps;
  /**
   * This stack's VPC.
   * @default - the top-level one, in the same account and region
   */
  vpc?: VpcIdProps;
  /**
   * This stack's custom domain.
   * @default - none
   */
  domain?: StackDomainProps;
  /**
   * The roots of this stack's endpoint.
   * @default - the top-level ones
   */
  caBundleFile?: string;
  /**
   * The topic that this stack's alarms notify.
   * @default - the top-level one, in the same account and region
   */
  alarmTopicArn?: string;
}

/** A custom domain for one stack of a fleet. */
export interface StackDomainProps {
  /** The host name. */
  name: string;
  /** The ARN of the ACM certificate for that name. */
  certificateArn: string;
  /**
   * A file of the PEM certificates that sign `mtls` clients. It turns mutual TLS on.
   * @default - no mutual TLS
   */
  truststoreFile?: string;
  /**
   * The ARN of a public ACM certificate, for mutual TLS with an imported or private one.
   * @default - none
   */
  ownershipCertificateArn?: string;
}
