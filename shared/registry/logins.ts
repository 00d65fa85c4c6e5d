import { Unavailable } from '../errors/unavailable.ts';
import { isRecord } from '../json/values.ts';
import { commonName } from '../kubernetes/image-prefix.ts';
import { cachedSecret } from '../secrets/cache.ts';
import { jsonIn } from './content.ts';
import { ecrRegionOf } from './ecr-names.ts';
import type { Login } from './session.ts';

/** ECR's passwords last twelve hours. */
const ECR_PASSWORD_MS = 3_600_000;

export function loginFor(host: string, secret?: string): Login | undefined {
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
  // A parser's own error would quote the secret.
  const stored = jsonIn(text);
  const hostIn = (key: string) => commonName(key.replace(/^https?:\/\/|\/.*/g, ''));
  const entry =
    isRecord(stored) && isRecord(stored.auths)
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
