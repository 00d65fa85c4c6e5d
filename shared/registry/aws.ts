// `gatehouse/registry`. It is apart from `gatehouse`, whose every user would otherwise wait for the
// AWS SDK to be compiled.
import { Unavailable } from '../errors/unavailable.ts';
import { isRecord } from '../json/values.ts';
import { commonName } from '../kubernetes/image-prefix.ts';
import type { AwsPermission } from '../policy/declaration.ts';
import { cachedSecret } from '../secrets/cache.ts';
import {
  createRegistryClient,
  entryFor,
  type RegistryClient,
  type RegistryOptions,
} from './client.ts';
import { ecrRegionOf, repositoryArns } from './ecr-names.ts';
import type { Login, RegistryHost } from './session.ts';

export interface AwsRegistryHost extends Omit<RegistryHost, 'login'> {
  /** The name or ARN of a secret in Secrets Manager: `username` and `password`, or a Docker config. */
  readonly secret?: string;
}

/** ECR's passwords last twelve hours. */
const ECR_PASSWORD_MS = 3_600_000;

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
      const settings = { ...entryFor(host, options.hosts), host };
      return { ...settings, login: loginFor(settings) };
    },
  });
}

function loginFor({ host, secret }: AwsRegistryHost): Login | undefined {
  const region = ecrRegionOf(host);
  const login = secret ? secretLogin(host, secret) : region && ecrLogin(region);
  if (!login) return undefined;
  const source = secret ? 'Secrets Manager' : 'ECR';
  return (signal) =>
    login(signal).catch((cause) => {
      throw new Unavailable(`${source} gave no usable credentials for the registry ${host}`, {
        cause,
      });
    });
}

// The SDK's clients are loaded on first use, so that a function that needs none starts without them.
function secretLogin(host: string, secret: string): Login {
  const cached = cachedSecret(async (signal) => {
    const { readSecret } = await import('./aws-calls.ts');
    return `Basic ${basicCredentialsIn(await readSecret(secret, signal), host)}`;
  });
  return (signal) => cached({ signal: () => signal });
}

function ecrLogin(region: string): Login {
  let held: { header: string; until: number } | undefined;
  return async (abortSignal) => {
    if (held && held.until > Date.now()) return held.header;
    const { ecrPassword } = await import('./aws-calls.ts');
    const header = `Basic ${await ecrPassword(region, abortSignal)}`;
    held = { header, until: Date.now() + ECR_PASSWORD_MS };
    return header;
  };
}

function basicCredentialsIn(text: string, host: string): string {
  const stored = recordIn(text);
  const hostIn = (key: string) => commonName(key.replace(/^https?:\/\/|\/.*/g, ''));
  const entry = isRecord(stored.auths)
    ? Object.entries(stored.auths).find(([key]) => hostIn(key) === commonName(host))?.[1]
    : stored;
  // `accessToken` is what the secret of an ECR pull-through cache calls it.
  const { username, accessToken, password = accessToken, auth } = isRecord(entry) ? entry : {};
  if (typeof username === 'string' && typeof password === 'string') {
    return Buffer.from(`${username}:${password}`).toString('base64');
  }
  if (typeof auth === 'string' && /^[A-Za-z0-9+/]+=*$/.test(auth)) return auth;
  throw new Error(`the secret is not JSON with a username and a password for ${host}`);
}

/** The parser's own error would quote the secret. */
function recordIn(text: string): Record<string, unknown> {
  try {
    const value: unknown = JSON.parse(text);
    return isRecord(value) ? value : {};
  } catch {
    return {};
  }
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
