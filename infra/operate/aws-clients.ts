import { AssumeRoleCommand, STSClient, type STSClientConfig } from '@aws-sdk/client-sts';

const { env } = process;

/** For one attempt, its body included. The SDK's own limit ends with the answer's headers. */
const ATTEMPT_LIMIT_MS = 25_000;

interface Handler {
  handle(request: unknown, options?: { abortSignal?: unknown }): unknown;
}

const limitEachAttempt = {
  configure(client: { httpHandler(): unknown }) {
    const handler = client.httpHandler() as Handler;
    const handle = handler.handle.bind(handler);
    handler.handle = (request, options) =>
      handle(request, {
        ...options,
        abortSignal: options?.abortSignal ?? AbortSignal.timeout(ATTEMPT_LIMIT_MS),
      });
  },
};

export const CLIENT_OPTIONS = {
  // The SDK waits forever by default, and these commands are run during outages.
  requestHandler: { connectionTimeout: 5_000, requestTimeout: 20_000, throwOnRequestTimeout: true },
  extensions: [limitEachAttempt],
  // The `cdk` CLI reads these variables in this order, and the SDK reads only the first of each.
  region:
    env.AWS_REGION ||
    env.AMAZON_REGION ||
    env.AWS_DEFAULT_REGION ||
    env.AMAZON_DEFAULT_REGION ||
    undefined,
  profile: env.AWS_PROFILE || env.AWS_DEFAULT_PROFILE || undefined,
};

export type AwsOptions = typeof CLIENT_OPTIONS & Pick<STSClientConfig, 'credentials'>;

/** A stack's own region, profile and role, each in place of the shell's. */
export function awsOptionsFor(own: {
  region?: string;
  profile?: string;
  role?: string;
}): AwsOptions {
  const { region = CLIENT_OPTIONS.region, profile = CLIENT_OPTIONS.profile, role: RoleArn } = own;
  const options = { ...CLIENT_OPTIONS, region, profile };
  if (!RoleArn) return options;
  // Each client keeps what this gives until it expires.
  async function credentials() {
    const { Credentials: session } = await new STSClient(options)
      .send(new AssumeRoleCommand({ RoleArn, RoleSessionName: 'gatehouse' }))
      .catch((cause: unknown) => {
        throw new Error(`cannot assume the role ${RoleArn}`, { cause });
      });
    return {
      accessKeyId: session?.AccessKeyId ?? '',
      secretAccessKey: session?.SecretAccessKey ?? '',
      sessionToken: session?.SessionToken,
      expiration: session?.Expiration,
    };
  }
  return { ...options, credentials };
}

/** For `.catch`: AWS's "not found" becomes `undefined`. */
export function absentIfNoSuchResource(error: unknown): undefined {
  if (!(error instanceof Error) || error.name !== 'ResourceNotFoundException') throw error;
  return undefined;
}

/** Whether IAM refused this call, or the call that caused this error. */
export function isAccessDenied(error: unknown): boolean {
  return (
    error instanceof Error && (error.name.startsWith('AccessDenied') || isAccessDenied(error.cause))
  );
}
