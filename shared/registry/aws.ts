// `gatehouse/registry`. It is apart from `gatehouse`, whose every user would otherwise wait for the
// AWS SDK to be compiled.
import type { AwsPermission } from '../policy/declaration.ts';
import {
  createRegistryClient,
  entryFor,
  type RegistryClient,
  type RegistryOptions,
} from './client.ts';
import { repositoryArns } from './ecr-names.ts';
import { loginFor } from './logins.ts';
import type { RegistryHost } from './session.ts';

/** How to reach one registry, with credentials that AWS holds. */
export interface AwsRegistryHost extends Omit<RegistryHost, 'login'> {
  /** The name or ARN of a secret in Secrets Manager: `username` and `password`, or a Docker config. */
  readonly secret?: string;
}

/**
 * A registry client that signs in to ECR with the function's role, and to others with secrets from
 * Secrets Manager. Declare `registryPermissions` for the same options.
 */
export function createAwsRegistryClient(options: {
  readonly registries: RegistryOptions['registries'];
  readonly hosts?: readonly AwsRegistryHost[];
}): RegistryClient {
  return createRegistryClient({
    registries: options.registries,
    hosts(host) {
      const entry = entryFor(host, options.hosts);
      return { ...entry, host, login: loginFor(host, entry?.secret) };
    },
  });
}

/** What a policy must declare as `aws` to read images under these prefixes. */
export function registryPermissions(options: {
  readonly registries: readonly string[];
  readonly hosts?: readonly AwsRegistryHost[];
}): AwsPermission[] {
  const repositories = repositoryArns(options.registries);
  const secrets = (options.hosts ?? []).flatMap(({ secret }) => (secret ? secretArns(secret) : []));
  return [
    // This action takes no resource.
    { actions: ['ecr:GetAuthorizationToken'], resources: repositories.length > 0 ? ['*'] : [] },
    // `BatchGetImage` also covers the referrers API.
    { actions: ['ecr:BatchGetImage', 'ecr:GetDownloadUrlForLayer'], resources: repositories },
    { actions: ['secretsmanager:GetSecretValue'], resources: [...new Set(secrets)] },
  ].filter(({ resources }) => resources.length > 0);
}

/** Secrets Manager ends an ARN with six characters of its own, which a user may leave out. */
function secretArns(secret: string): string[] {
  return secret.startsWith('arn:')
    ? [secret, `${secret}-??????`]
    : [`arn:{partition}:secretsmanager:{region}:{account}:secret:${secret}-??????`];
}
