import * as z from 'zod/mini';
import type { Identity, Match, Signer } from '../../shared/signatures/demand.ts';
import { FULCIO_EXTENSIONS, matchesWhole } from '../../shared/signatures/identity.ts';
import { attributesIn, SIGNING_PROFILE } from '../../shared/signatures/notation-identity.ts';
import { certificates, publicKey } from './trust-params.ts';

const text = z.string().check(z.minLength(1));
const pattern = text.check(
  z.refine((source) => {
    try {
      matchesWhole({ pattern: source }, '');
      return true;
    } catch {
      return false;
    }
  }, 'must be a regular expression in RE2 syntax'),
);

export function optional<S extends z.core.$ZodType>(schema: S, description: string) {
  return z.optional(schema).check(z.describe(description));
}

const identityShape = {
  identity: optional(text, 'The exact e-mail address, URI or DNS name in the certificate.'),
  identityPattern: optional(
    pattern,
    'A pattern that must match the whole identity. Give it in place of `identity`.',
  ),
};

const keyless = z
  .strictObject({
    issuer: text.check(z.describe('The exact URL of the OpenID Connect issuer.')),
    ...identityShape,
    extensions: optional(
      z.partialRecord(z.enum(Object.keys(FULCIO_EXTENSIONS)), text),
      'Further values that the certificate must hold, such as `sourceRepositoryURI`.',
    ),
  })
  .check(
    z.refine(
      ({ identity, identityPattern }) => !identity !== !identityPattern,
      'needs either identity or identityPattern',
    ),
  );

const certificate = z
  .strictObject({
    roots: certificates.check(
      z.describe('The root certificates and any intermediates, as a path or PEM text.'),
    ),
    ...identityShape,
    timestampAuthorities: optional(
      certificates,
      'Timestamp authorities to trust, in addition to those of the trusted root.',
    ),
  })
  .check(
    z.refine(
      ({ identity, identityPattern }) => !(identity && identityPattern),
      'takes either identity or identityPattern',
    ),
  );

const notationIdentity = text.check(
  z.refine(
    (identity) => identity === '*' || SIGNING_PROFILE.test(identity) || attributesIn(identity),
    'must be "x509.subject: C=…, ST=…, O=…", the ARN of a signing profile, or "*"',
  ),
);

const notation = z.strictObject({
  trustStore: certificates.check(z.describe('The root certificates, as a path or PEM text.')),
  identities: z
    .array(notationIdentity)
    .check(
      z.minLength(1),
      z.describe(
        "The trusted identities. Each is `x509.subject: C=…, ST=…, O=…`, a signing profile's ARN, or `*`.",
      ),
    ),
  storeType: optional(
    z.enum(['ca', 'signingAuthority']),
    'The type of the trust store. The default is `signingAuthority` with a signing profile, and otherwise `ca`.',
  ),
  timestampAuthorities: optional(
    certificates,
    'Require a timestamp from one of these authorities.',
  ),
});

/** Who must have signed. A rule has these keys, and an attestation may have its own. */
export const signersShape = {
  keys: optional(
    z.array(publicKey),
    'Trusted cosign keys. Each is a path, PEM text or `awskms:///…`.',
  ),
  keyless: optional(
    z.array(keyless),
    'Trusted identities that sign with a short-lived certificate from Sigstore.',
  ),
  certificates: optional(
    z.array(certificate),
    'Trusted cosign signers with certificates from your own authority.',
  ),
  count: optional(
    z.int().check(z.minimum(1)),
    'How many of these signers must have signed. By default, any one.',
  ),
  transparencyLog: optional(
    z.boolean(),
    "Require an entry in the trusted root's log for each cosign signature. By default, only `keyless` signatures need one.",
  ),
};
export const notationSigners = optional(
  z.array(notation),
  'Trusted signers that use Notation, as AWS Signer does.',
);

export type SignersParams = z.output<z.ZodMiniObject<typeof signersShape>> & {
  notation?: z.output<typeof notationSigners>;
};

export function signersOf(given: SignersParams, trustedRoot?: string): Signer[] {
  const { keys = [], keyless = [], certificates = [], notation = [], transparencyLog } = given;
  const sigstore = { trustedRoot, transparencyLog };
  return [
    ...keys.map((key): Signer => ({ type: 'key', key, ...sigstore })),
    ...keyless.map(({ issuer, extensions, ...named }): Signer => {
      const identity = { issuer, subject: subjectOf(named), extensions } as Identity;
      return { type: 'certificate', identities: [identity], ...sigstore };
    }),
    ...certificates.map(({ roots, timestampAuthorities, ...named }): Signer => {
      const identities = [{ subject: subjectOf(named) }];
      return { type: 'certificate', roots, timestampAuthorities, identities, ...sigstore };
    }),
    ...notation.map(({ storeType, ...rest }): Signer => {
      const isAws = rest.identities.some((identity) => SIGNING_PROFILE.test(identity));
      return {
        type: 'notation',
        storeType: storeType ?? (isAws ? 'signingAuthority' : 'ca'),
        ...rest,
      };
    }),
  ];
}

function subjectOf(named: { identity?: string; identityPattern?: string }): Match | undefined {
  return named.identityPattern ? { pattern: named.identityPattern } : named.identity;
}
