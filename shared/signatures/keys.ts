import { constants, createPublicKey, type KeyObject, verify } from 'node:crypto';
import { Unavailable } from '../errors/unavailable.ts';
import type { AwsPermission } from '../policy/declaration.ts';
import { boundedCache } from '../registry/cache.ts';
import { type CachedSecret, cachedSecret } from '../secrets/cache.ts';
import type { Signer } from './demand.ts';

const KMS_KEY =
  /^awskms:\/\/\/((?:arn:[-a-z]+:kms:([-a-z0-9]+):\d{12}:)?(?:alias\/[-\w/]+|(?:key\/)?(?:mrk-)?[-a-f0-9]{32,36}))$/;
const MOST_HELD = 100;
const keys = boundedCache<CachedSecret<KeyObject>>(MOST_HELD);

/** The ID, alias or ARN in `awskms:///…`, and the ARN's region. */
export function kmsKeyIn(reference: string): { id: string; region?: string } | undefined {
  const [, id, region] = KMS_KEY.exec(reference) ?? [];
  return id ? { id: id.replace(/^key\//, ''), region } : undefined;
}

/** From PEM or from KMS. Only the public half is fetched, so verifying costs no call. */
export function publicKeyOf(reference: string, signal: AbortSignal): Promise<KeyObject> {
  const kms = kmsKeyIn(reference);
  const load = async (abortSignal: AbortSignal) => {
    if (!kms) return createPublicKey(reference);
    const { fetchPublicKey } = await import('./kms.ts');
    return fetchPublicKey(kms, abortSignal);
  };
  const cached = keys.get(reference) ?? cachedSecret(load);
  keys.set(reference, cached, { until: Infinity });
  return cached({ signal: () => signal }).catch((cause) => {
    throw new Unavailable(kms ? 'KMS did not give a public key' : 'a key is not PEM', { cause });
  });
}

/** What a policy must declare as `aws` for these signers. */
export function signerPermissions(signers: readonly Signer[]): AwsPermission[] {
  const arns = signers
    .flatMap((signer) => (signer.type === 'key' && kmsKeyIn(signer.key)) || [])
    .map(({ id, region }) => {
      const arn = region
        ? id
        : `arn:{partition}:kms:{region}:{account}:${id.includes('/') ? '' : 'key/'}${id}`;
      // IAM judges the key behind an alias, and which one that is cannot be known at synth.
      return arn.replace(/:alias\/.*/, ':key/*');
    });
  return arns.length > 0 ? [{ actions: ['kms:GetPublicKey'], resources: [...new Set(arns)] }] : [];
}

/** A cosign signature does not say how it was made, so each way that fits the key is tried. */
export function isSignedWith(key: KeyObject, data: Buffer, signature: Buffer): boolean {
  if (key.asymmetricKeyType === 'ed25519') return verify(null, data, key, signature);
  const paddings =
    key.asymmetricKeyType === 'rsa'
      ? [constants.RSA_PKCS1_PADDING, constants.RSA_PKCS1_PSS_PADDING]
      : [undefined];
  return paddings.some((padding) =>
    ['sha256', 'sha384', 'sha512'].some((hash) => verify(hash, data, { key, padding }, signature)),
  );
}

export function fingerprintOf(key: KeyObject): string {
  return key.export({ type: 'spki', format: 'der' }).toString('base64');
}
