const { env } = process;

export const CLIENT_OPTIONS = {
  // The SDK waits forever by default, and these commands are run during outages.
  requestHandler: { connectionTimeout: 5_000, requestTimeout: 20_000, throwOnRequestTimeout: true },
  // The `cdk` CLI reads these variables in this order, and the SDK reads only the first of each.
  region:
    env.AWS_REGION ||
    env.AMAZON_REGION ||
    env.AWS_DEFAULT_REGION ||
    env.AMAZON_DEFAULT_REGION ||
    undefined,
  profile: env.AWS_PROFILE || env.AWS_DEFAULT_PROFILE || undefined,
};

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
