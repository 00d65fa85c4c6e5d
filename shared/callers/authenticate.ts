import { hash, timingSafeEqual, X509Certificate } from 'node:crypto';
import { type CachedSecret, cachedSecret, FRESH_MS } from '../secrets/cache.ts';
import { callerSecretName, parseCallerTokens } from '../secrets/layout.ts';
import type { ReadSecret } from '../secrets/store.ts';

/** How a cluster proves who it is. It is accepted in that way alone. */
export type CallerAuth =
  { readonly type: 'path' | 'bearer' } | { readonly type: 'mtls'; readonly commonName: string };

export interface Presented {
  readonly pathToken?: string;
  readonly authorization?: string;
  /** PEM. The gateway passes one on only after checking it against the truststore. */
  readonly clientCertificate?: string;
}

export interface Authenticator {
  /** Rejects when it cannot tell, which is when the secret store has never been reached. */
  accepts(presented: Presented, timeoutMs: number): Promise<boolean>;
  /** Absent where there is no token to read. */
  readAhead?(): Promise<void>;
}

/** How long a token is trusted without a read, where the config does not say. */
export const DEFAULT_TOKEN_CACHE_SECONDS = FRESH_MS / 1000;

export function authenticatorFor(
  caller: { deployment: string; cluster: string; auth: CallerAuth; tokenCacheSeconds?: number },
  readSecret: ReadSecret,
  onStoreFailure: (error: unknown) => void,
): Authenticator {
  const { auth, tokenCacheSeconds = DEFAULT_TOKEN_CACHE_SECONDS } = caller;
  if (auth.type === 'mtls') {
    return {
      accepts: async ({ clientCertificate }) =>
        clientCertificate !== undefined &&
        new X509Certificate(clientCertificate).toLegacyObject().subject?.CN === auth.commonName,
    };
  }
  const readDigests = async (signal: AbortSignal) => {
    const { token, next } = parseCallerTokens(await readSecret(callerSecretName(caller), signal));
    return (next ? [token, next] : [token]).map(digestOf);
  };
  const trustMs = tokenCacheSeconds * 1000;
  const digests = cachedSecret(readDigests, {
    onFailure: onStoreFailure,
    // Two tokens mean a rotation, so one of them is about to end, and may have leaked.
    freshMsOf: (known) => (known.length > 1 ? Math.min(trustMs, FRESH_MS) : trustMs),
  });
  return {
    readAhead: digests.readAhead,
    async accepts({ pathToken, authorization }, timeoutMs) {
      const token =
        auth.type === 'path' ? pathToken : /^bearer +(\S+)$/i.exec(authorization ?? '')?.[1];
      return token !== undefined && isAccepted(digestOf(token), digests, timeoutMs);
    },
  };
}

async function isAccepted(given: Buffer, digests: CachedSecret<Buffer[]>, timeoutMs: number) {
  const signal = () => AbortSignal.timeout(timeoutMs);
  const isAmong = (known: Buffer[]) =>
    known.map((digest) => timingSafeEqual(given, digest)).includes(true);
  // A miss may be a rotation that this instance has not seen. The cache limits how often it asks.
  return isAmong(await digests({ signal })) || isAmong(await digests({ signal, doubted: true }));
}

/** Digests are compared, so that neither a token's length nor its prefix shows in the timing. */
function digestOf(token: string): Buffer {
  return hash('sha256', token, 'buffer');
}
