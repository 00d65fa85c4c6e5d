// What a policy asks of an image. It is all plain JSON, so that it can be part of an artifact's data.

/** The exact text, or an RE2 pattern that must match all of it. */
export type Match = string | { readonly pattern: string };

export interface Identity {
  /** Any of the certificate's alternative names: an e-mail address, a URI or a DNS name. */
  readonly subject?: Match;
  /** The OIDC issuer that Fulcio wrote into the certificate. */
  readonly issuer?: Match;
  /** Fulcio's other extensions, by a name in `FULCIO_EXTENSIONS` or by OID. */
  readonly extensions?: Readonly<Record<string, string>>;
}

interface SigstoreSigner {
  /** The text of a `trusted_root.json`. @default that of Sigstore's public instance */
  readonly trustedRoot?: string;
  /** Require an entry in a transparency log. @default only without `roots`, if the root has a log */
  readonly transparencyLog?: boolean;
}

/** Cosign with a key. */
export interface KeySigner extends SigstoreSigner {
  readonly type: 'key';
  /** PEM of a public key or of a certificate that holds it, or `awskms:///<ARN, ID or alias>`. */
  readonly key: string;
}

/** Cosign with a certificate: one from `roots` or, keyless, from the trusted root's authorities. */
export interface CertificateSigner extends SigstoreSigner {
  readonly type: 'certificate';
  /** PEM of the authorities, with any intermediates that signatures do not carry. */
  readonly roots?: string;
  /** PEM of the signing certificate, to use in place of the one that a signature carries. */
  readonly certificate?: string;
  /** Any of these. Without it, any certificate that the authorities issued. */
  readonly identities?: readonly Identity[];
  /** Require proof that the certificate was logged. @default only without `roots`, if the root has such a log */
  readonly certificateLog?: boolean;
  /** PEM of timestamp authorities, beside those of the trusted root. */
  readonly timestampAuthorities?: string;
}

/** Notation, and so AWS Signer. */
export interface NotationSigner {
  readonly type: 'notation';
  /** PEM. */
  readonly trustStore: string;
  /** A signing authority, such as AWS Signer, is believed about when it signed. @default 'ca' */
  readonly storeType?: 'ca' | 'signingAuthority';
  /** Any of these: `x509.subject: C=…, ST=…, O=…`, the ARN of a signing profile, or `*`. */
  readonly identities: readonly string[];
  /** PEM. With it a signature needs a timestamp, and outlives its certificate. */
  readonly timestampAuthorities?: string;
}

export type Signer = KeySigner | CertificateSigner | NotationSigner;

export interface Demand {
  readonly signers: readonly Signer[];
  /** How many of them must have signed, each with a key or an identity of its own. @default 1 */
  readonly count?: number;
  /** Asks for an attestation of this type, in place of a signature. */
  readonly predicateType?: string;
  /** What the signature must state, as `cosign sign -a` or Notation's user metadata. */
  readonly annotations?: Readonly<Record<string, string>>;
  /** `host/path` of the repository that holds the signatures. @default the image's own */
  readonly repository?: string;
}

/** What a signature says. */
export interface Statement {
  /** The digests that it is about. */
  readonly subjects: readonly string[];
  readonly annotations: Readonly<Record<string, string>>;
  /** Absent from a plain signature. */
  readonly predicateType?: string;
  readonly predicate?: unknown;
  /** All that was signed, parsed: for an attestation, the in-toto statement. */
  readonly payload: unknown;
}

/** One signature or attestation, as it was found. Nothing in it is verified. */
export interface Envelope {
  readonly statement: Statement;
  readonly size: number;
  /** Throws a `Rejection` unless this signer made it. */
  signedBy(signer: Signer, signal: AbortSignal): Promise<Signature>;
}

export interface Signature {
  /** The same for all signatures by one key or one identity. */
  readonly who: string;
  /** The key behind an identity, unless a signing service holds it for many. */
  readonly key?: string;
  /** When it stops being good, in milliseconds since 1970. */
  readonly until: number;
}
