import { X509Certificate } from 'node:crypto';
import { type CertificateAuthority, TrustedRoot } from '@sigstore/protobuf-specs';
import { type TrustMaterial, toTrustMaterial } from '@sigstore/verify';
import { boundedCache } from '../registry/cache.ts';
import { certificatesIn } from './certificates.ts';
import { PUBLIC_ROOT } from './public-root.ts';

export interface Authority {
  readonly certificates: readonly X509Certificate[];
  readonly validFor?: { readonly start?: Date; readonly end?: Date };
}

/** Whom a Sigstore instance's signatures rest on. */
export interface Trust {
  readonly certificateAuthorities: readonly Authority[];
  readonly timestampAuthorities: readonly Authority[];
  readonly logs: TrustMaterial;
}

const MOST_HELD = 100;
const roots = boundedCache<Trust>(MOST_HELD);
const stores = boundedCache<Authority>(MOST_HELD);

/** From the text of a `trusted_root.json`, or else the public instance's. Throws if it is none. */
export function trustIn(text = ''): Trust {
  const trust = roots.get(text) ?? parse(text ? JSON.parse(text) : PUBLIC_ROOT);
  roots.set(text, trust, { until: Infinity });
  return trust;
}

function parse(json: unknown): Trust {
  const root = TrustedRoot.fromJSON(json);
  if (!root.mediaType.startsWith('application/vnd.dev.sigstore.trustedroot')) {
    throw new TypeError('its mediaType is not that of a trusted root');
  }
  const authorityOf = ({ certChain, validFor }: CertificateAuthority) => ({
    certificates: (certChain?.certificates ?? []).map(
      ({ rawBytes }) => new X509Certificate(rawBytes),
    ),
    validFor,
  });
  return {
    certificateAuthorities: root.certificateAuthorities.map(authorityOf),
    timestampAuthorities: root.timestampAuthorities.map(authorityOf),
    logs: toTrustMaterial({ ...root, certificateAuthorities: [], timestampAuthorities: [] }),
  };
}

/** Certificates from a config, which are parsed once. */
export function authorityIn(pem: string): Authority {
  const authority = stores.get(pem) ?? { certificates: certificatesIn(pem) };
  stores.set(pem, authority, { until: Infinity });
  return authority;
}

export function isInForce({ validFor }: Pick<Authority, 'validFor'>, time: number): boolean {
  return Number(validFor?.start ?? 0) <= time && time <= Number(validFor?.end ?? Infinity);
}
