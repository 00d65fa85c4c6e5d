// Proofs that come with a signature, checked offline against the keys of the logs that gave them.
import { createHash, type KeyObject, type X509Certificate } from 'node:crypto';
import type { TransparencyLogEntry } from '@sigstore/bundle';
import { EXTENSION_OID_SCT, X509Certificate as ParsedCertificate } from '@sigstore/core';
import { Verifier } from '@sigstore/verify';
import { jsonIn } from '../registry/content.ts';
import type { Chain } from './certificates.ts';
import { isInForce, type Trust } from './trusted-root.ts';

/** A signature that has been verified already. */
export interface Logged {
  readonly signature: Buffer;
  /** Rekor records the hash of one or the other, depending on the kind of entry. */
  readonly contents: readonly Buffer[];
  readonly key: KeyObject;
  readonly certificate?: X509Certificate;
}

const sha256 = (data: Buffer) => createHash('sha256').update(data).digest();

/** Whether a trusted log holds this entry, and the entry is of this signature by this key. */
export function isEntryOf(logged: Logged, entry: TransparencyLogEntry, { logs }: Trust): boolean {
  const { signature, contents, key } = logged;
  const verifier = new Verifier(
    { ...logs, publicKey: () => ({ publicKey: key, validFor: () => true }) },
    { tlogThreshold: 1, timestampThreshold: 0 },
  );
  try {
    verifier.verify({
      key: { $case: 'public-key', hint: '' },
      timestamps: [],
      tlogEntries: [entry],
      signature: {
        signature,
        compareSignature: (other) => signature.equals(other),
        compareDigest: (digest) => contents.some((content) => sha256(content).equals(digest)),
        verifySignature: () => true,
      },
    });
    return namesSigner(entry.canonicalizedBody, logged);
  } catch {
    return false;
  }
}

/** The library leaves this out. Each kind of entry has its own field for it, in DER or in PEM. */
function namesSigner(body: Buffer, { key, certificate }: Logged): boolean {
  const wanted = [key.export({ type: 'spki', format: 'der' }), certificate?.raw].flatMap(
    (der) => der?.toString('base64') ?? [],
  );
  const names = (value: unknown): boolean => {
    if (typeof value === 'object' && value) return Object.values(value).some(names);
    const pem = Buffer.from(String(value), 'base64').toString().replace(/\s/g, '');
    return wanted.some((der) => value === der || pem.includes(der));
  };
  return names(jsonIn(body));
}

/** Whether the certificate carries a trusted log's promise to publish it (RFC 6962, section 3.2). */
export function isCertificateLogged([leaf, issuer]: Chain, { logs }: Trust): boolean {
  const parsed = ParsedCertificate.parse(Buffer.from(leaf.raw));
  const promises = parsed.extSCT?.signedCertificateTimestamps ?? [];
  if (!issuer || promises.length === 0) return false;
  // The log saw the certificate before the promise was put into it.
  const { extensions } = parsed;
  extensions.splice(
    extensions.findIndex(({ subs }) => subs[0]?.toOID() === EXTENSION_OID_SCT),
    1,
  );
  const body = parsed.tbsCertificate.toDER();
  const length = Buffer.alloc(3);
  length.writeUIntBE(body.length, 0, 3);
  const issuerKey = sha256(issuer.publicKey.export({ type: 'spki', format: 'der' }));
  const seen = Buffer.concat([issuerKey, length, body]);
  return promises.some((promise) =>
    logs.ctlogs.some(
      (log) =>
        log.logID.equals(promise.logID) &&
        isInForce(log, Number(promise.datetime)) &&
        promise.verify(seen, log.publicKey),
    ),
  );
}
