// The `spec` of an ImageValidatingPolicy.
import * as z from 'zod';
import { parseImage } from '../../../../shared/kubernetes/image.ts';
import { FULCIO_EXTENSIONS } from '../../../../shared/signatures/identity.ts';
import { isUsable } from './attestor-material.ts';
import { exactlyOne, list, refused, text, validating } from './specs.ts';

const certificates = text.refine(isUsable.certificates, 'must be certificates in PEM');
const publicKey = text.refine(isUsable.publicKey, 'must be a public key in PEM');
const pattern = text.refine(isUsable.pattern, 'must be a regular expression in RE2 syntax');

const valueOrExpression = (value: z.ZodString) =>
  z
    .strictObject({ value: value.optional(), expression: text.optional() })
    .check(exactlyOne('value', 'expression'));

const key = z
  .strictObject({
    data: publicKey.optional(),
    kms: text
      .refine(
        isUsable.kmsKey,
        'must be a key of AWS KMS, as awskms:///<ARN>; give any other as data',
      )
      .optional(),
    expression: text.optional(),
    hashAlgorithm: z.enum(['sha256', 'sha384', 'sha512']).optional(),
  })
  .check(exactlyOne('data', 'kms', 'expression'));

const identity = z
  .strictObject({
    issuer: text.optional(),
    issuerRegExp: pattern.optional(),
    subject: text.optional(),
    subjectRegExp: pattern.optional(),
    subjectExpression: text.optional(),
  })
  .refine((named) => Object.keys(named).length > 0, 'needs an issuer or a subject');

const keyless = z.strictObject({
  identities: z.array(identity).min(1),
  roots: certificates.optional(),
  additionalExtensions: z
    .record(
      z.string().refine((name) => Object.hasOwn(FULCIO_EXTENSIONS, name) || /^[\d.]+$/.test(name)),
      z.string(),
    )
    .optional(),
});

const cosign = z
  .strictObject({
    key: key.optional(),
    keyless: keyless.optional(),
    certificate: z
      .strictObject({
        cert: valueOrExpression(certificates).optional(),
        certChain: valueOrExpression(certificates).optional(),
      })
      .refine(({ cert, certChain }) => cert || certChain, 'needs a cert or a certChain')
      .optional(),
    annotations: z.record(z.string(), z.string()).optional(),
    ctlog: z
      .strictObject({
        url: text.optional(),
        rekorPubKey: publicKey.optional(),
        ctLogPubKey: publicKey.optional(),
        tsaCertChain: certificates.optional(),
        insecureIgnoreTlog: z.boolean().default(false),
        insecureIgnoreSCT: z.boolean().default(false),
      })
      .prefault({}),
    trustedRoot: valueOrExpression(
      text.refine(isUsable.trustedRoot, 'must be a trusted_root.json'),
    ).optional(),
    source: z
      .strictObject({
        repository: text
          .refine((name) => parseImage(name) !== undefined, 'must be a repository')
          .optional(),
        PullSecrets: list(z.strictObject({ name: z.string().optional() })),
        tagPrefix: refused('is not supported; store the signatures under the usual tags'),
      })
      .optional(),
    tuf: refused(
      'is not supported, since nothing is fetched but images; give its trusted_root.json as trustedRoot',
    ),
  })
  .check(exactlyOne('key', 'keyless', 'certificate'))
  .refine(
    ({ ctlog, trustedRoot }) =>
      ctlog.insecureIgnoreTlog ||
      ctlog.rekorPubKey ||
      trustedRoot ||
      /^(https:\/\/rekor\.sigstore\.dev\/?)?$/.test(ctlog.url ?? ''),
    'names a log whose key is not known, and logs are never contacted; add ctlog.rekorPubKey',
  );

const notary = z.strictObject({
  certs: valueOrExpression(certificates),
  tsaCerts: valueOrExpression(certificates).optional(),
});

const typed = z.strictObject({ type: text }).optional();
const named = <Item extends z.ZodType<{ name: string }>>(item: Item) =>
  list(item).refine(
    (items) => new Set(items.map(({ name }) => name)).size === items.length,
    'has a name twice; rename one',
  );

export const imageValidatingSpec = z.strictObject({
  ...validating,
  matchImageReferences: list(
    z
      .strictObject({ glob: text.optional(), expression: text.optional() })
      .check(exactlyOne('glob', 'expression')),
  ),
  images: named(z.strictObject({ name: text, expression: text })),
  attestors: named(
    z
      .strictObject({ name: text, cosign: cosign.optional(), notary: notary.optional() })
      .check(exactlyOne('cosign', 'notary')),
  ),
  attestations: named(
    z
      .strictObject({ name: text, intoto: typed, referrer: typed })
      .check(exactlyOne('intoto', 'referrer')),
  ),
  validationConfigurations: z
    .strictObject({
      mutateDigest: z.boolean().default(true),
      verifyDigest: z.boolean().default(true),
      required: z.boolean().default(true),
    })
    .prefault({}),
  credentials: z
    .strictObject({
      allowInsecureRegistry: z.boolean().default(false),
      providers: list(z.enum(['default', 'amazon', 'azure', 'google', 'github'])),
      secrets: list(text),
    })
    .prefault({}),
});

export type ImageValidatingSpec = z.output<typeof imageValidatingSpec>;
