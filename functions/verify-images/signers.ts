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
  identity: optional(text, "The certificate's e-mail address, URI or DNS name, exactly."),
  identityPattern: optional(
    pattern,
    'In place of `identity`: a pattern that must match all of it.',
  ),
};

const keyless = z
  .strictObject({
    issuer: text.check(z.describe('The OIDC issuer, exactly.')),
    ...identityShape,
    extensions: optional(
      z.partialRecord(z.enum(Object.keys(FULCIO_EXTENSIONS)), text),
      'What else Fulcio must have recorded, such as `sourceRepositoryURI`.',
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
      z.describe('The authorities, with any intermediates: a path or PEM.'),
    ),
    ...identityShape,
    timestampAuthorities: optional(certificates, 'Beside those of the trusted root.'),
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
  trustStore: certificates.check(z.describe('The root certificates: a path or PEM.')),
  identities: z
    .array(notationIdentity)
    .check(
      z.minLength(1),
      z.describe("Any of these: `x509.subject: C=…, ST=…, O=…`, a signing profile's ARN, or `*`."),
    ),
  storeType: optional(
    z.enum(['ca', 'signingAuthority']),
    'By default `signingAuthority` with a signing profile, and otherwise `ca`.',
  ),
  timestampAuthorities: optional(certificates, 'Requires a timestamp from one of these.'),
});

/** Who must have signed. A rule has these keys, and an attestation may have its own. */
export const signersShape = {
  keys: optional(z.array(publicKey), 'Cosign keys, each a path, PEM or `awskms:///…`.'),
  keyless: optional(z.array(keyless), "Identities that the trusted root's authority certified."),
  certificates: optional(z.array(certificate), 'Cosign certificates from your own authority.'),
  count: optional(
    z.int().check(z.minimum(1)),
    'How many of these signers must have signed. By default, any one.',
  ),
  transparencyLog: optional(
    z.boolean(),
    "Require of cosign's signers an entry in the trusted root's log. By default only `keyless` does.",
  ),
};
export const notationSigners = optional(z.array(notation), 'Notation, and so AWS Signer.');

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
