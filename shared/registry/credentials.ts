import { Unavailable } from '../errors/unavailable.ts';
import { isRecord } from '../json/values.ts';
import { commonName } from '../kubernetes/image-prefix.ts';
import type { AwsPermission } from '../policy/declaration.ts';
import { cachedSecret } from '../secrets/cache.ts';
import { ecrRegionOf, repositoryArns } from './ecr-names.ts';

/** How to reach one registry. ECR needs no entry: the function's role signs in. */
export interface RegistryHost {
  /** Such as `ghcr.io` or `harbor.example.com:8443`. */
  readonly host: string;
  /** The name or ARN of a secret in Secrets Manager: `username` and `password`, or a Docker config. */
  readonly secret?: string;
  /** Another host that may be sent the credentials, in exchange for a token. */
  readonly tokenHost?: string;
  /** PEM, trusted beside the public authorities. With it, loopback is reached over HTTPS too. */
  readonly certificateAuthority?: string;
}

/** Gives the value of an `Authorization` header. */
export type Login = (signal: AbortSignal) => Promise<string>;

/** ECR's passwords last twelve hours. */
const ECR_PASSWORD_MS = 3_600_000;

export function loginFor({ host, secret }: RegistryHost): Login | undefined {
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
    const { readSecret } = await import('./aws-logins.ts');
    return `Basic ${basicCredentialsIn(await readSecret(secret, signal), host)}`;
  });
  return (signal) => cached({ signal: () => signal });
}

function ecrLogin(region: string): Login {
  let held: { header: string; until: number } | undefined;
  return async (abortSignal) => {
    if (held && held.until > Date.now()) return held.header;
    const { ecrPassword } = await import('./aws-logins.ts');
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
  readonly hosts?: readonly RegistryHost[];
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
