import type { KeyObject, X509Certificate } from 'node:crypto';
import type { TransparencyLogEntry } from '@sigstore/bundle';
import { CODE_SIGNING, chainOf, requireValidAt } from './certificates.ts';
import type { CertificateSigner, KeySigner, Signature, Signer } from './demand.ts';
import { requireIdentity } from './identity.ts';
import { fingerprintOf, isSignedWith, publicKeyOf } from './keys.ts';
import { Rejection } from './rejection.ts';
import { stampedTime } from './timestamp.ts';
import { isCertificateLogged, isEntryOf } from './transparency.ts';
import { authorityIn, isInForce, trustIn } from './trusted-root.ts';

/** What both of cosign's storage formats come to. */
export interface CosignMaterial {
  /** The bytes under the signature: the payload, or DSSE's encoding of it. */
  readonly signed: Buffer;
  readonly payload: Buffer;
  readonly signature: Buffer;
  /** The signer's first, if it has one. */
  readonly certificates: readonly X509Certificate[];
  readonly entries: readonly TransparencyLogEntry[];
  readonly timestamps: readonly Buffer[];
  /** What the timestamps are of, where that is more than the signature. */
  readonly stamped?: Buffer;
}

const MOST_PROOFS = 5;

export async function cosignSignature(
  material: CosignMaterial,
  signer: Signer,
  signal: AbortSignal,
): Promise<Signature> {
  if (signer.type === 'notation') throw otherSigner();
  if (signer.type === 'certificate') return byCertificate(material, signer);
  const key = await publicKeyOf(signer.key, signal);
  if (!isSignedWith(key, material.signed, material.signature)) throw otherSigner();
  if (signer.transparencyLog && entriesOf(material, signer, key).length === 0) throw notLogged();
  return { who: fingerprintOf(key), until: Infinity };
}

function byCertificate(material: CosignMaterial, signer: CertificateSigner): Signature {
  const { certificates: carried, signed, signature } = material;
  const [leaf] = signer.certificate ? authorityIn(signer.certificate).certificates : carried;
  if (!leaf || !isSignedWith(leaf.publicKey, signed, signature)) throw otherSigner();
  const trust = trustIn(signer.trustedRoot);
  const entries = entriesOf(material, signer, leaf.publicKey);
  const times = [
    // Only the promise signs an entry's time. Rekor's second version gives none.
    ...entries.filter((each) => each.inclusionPromise).map((each) => +each.integratedTime * 1000),
    ...stampedTimes(material, signer),
  ];
  const time = times[0] ?? Date.now();
  const authorities = signer.roots ? [authorityIn(signer.roots)] : trust.certificateAuthorities;
  const trusted = authorities
    .filter((each) => isInForce(each, time))
    .flatMap(({ certificates }) => certificates);
  const chain = chainOf(leaf, { carried, trusted }, { usage: CODE_SIGNING, time });
  const who = requireIdentity(leaf, signer.identities);

  const isKeyless = !signer.roots;
  const {
    transparencyLog = isKeyless && trust.logs.tlogs.length > 0,
    certificateLog = isKeyless && trust.logs.ctlogs.length > 0,
  } = signer;
  if (transparencyLog && entries.length === 0) throw notLogged();
  if (certificateLog && !isCertificateLogged(chain, trust)) {
    throw new Rejection('transparency', 'has a certificate that no trusted log has recorded');
  }
  const ends = (times.length > 0 ? times : [undefined]).map((each) => requireValidAt(chain, each));
  return { who, key: fingerprintOf(leaf.publicKey), until: Math.min(...ends) };
}

function entriesOf(
  material: CosignMaterial,
  signer: KeySigner | CertificateSigner,
  key: KeyObject,
) {
  const { signature, payload, signed, certificates } = material;
  const logged = { signature, contents: [payload, signed], key, certificate: certificates[0] };
  return material.entries
    .slice(0, MOST_PROOFS)
    .filter((entry) => isEntryOf(logged, entry, trustIn(signer.trustedRoot)));
}

function stampedTimes(material: CosignMaterial, signer: CertificateSigner) {
  const { timestamps, signature, stamped = signature } = material;
  const authorities = [
    ...trustIn(signer.trustedRoot).timestampAuthorities,
    authorityIn(signer.timestampAuthorities ?? ''),
  ];
  return timestamps
    .slice(0, MOST_PROOFS)
    .flatMap((stamp) => stampedTime(stamp, stamped, authorities) ?? []);
}

function otherSigner(): Rejection {
  return new Rejection('other-signer', 'was not made with a trusted key');
}

function notLogged(): Rejection {
  return new Rejection('transparency', 'has no valid entry in a trusted transparency log');
}
