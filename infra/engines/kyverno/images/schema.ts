import * as z from 'zod';
import type { Attestor, AttestorSet } from '../../../../shared/kyverno/images/model.ts';
import { action, conditions, flag, oneOf, text } from '../policies/schema.ts';

/** Kyverno takes an empty text for none. */
const given = text.optional().transform((written) => written || undefined);
const labels = z.record(text, z.coerce.string()).optional();
const signatureAlgorithm = z.enum(['', 'sha256', 'sha384', 'sha512']).optional();
const patterns = z
  .array(
    text.refine((written) => !written.includes('{{'), 'has a variable; write the patterns out'),
  )
  .default([]);

const logs = {
  rekor: z
    .strictObject({ url: given, pubkey: given, ignoreTlog: flag })
    .refine(
      ({ url, pubkey, ignoreTlog }) =>
        !url || pubkey || ignoreTlog || /^https:\/\/rekor\.sigstore\.dev\/?$/.test(url),
      'names a log of its own, which is never called; give its pubkey',
    )
    .optional(),
  ctlog: z.strictObject({ pubkey: given, ignoreSCT: flag, tsaCertChain: given }).optional(),
};

const keys = z
  .strictObject({
    ...logs,
    publicKeys: given,
    kms: given,
    secret: z.strictObject({ name: text, namespace: text }).optional(),
    signatureAlgorithm,
  })
  .check(oneOf('publicKeys', 'kms', 'secret'));

const keyless = z
  .strictObject({
    ...logs,
    subject: given,
    subjectRegExp: given,
    issuer: given,
    issuerRegExp: given,
    roots: given,
    additionalExtensions: labels.refine(
      (all) => !Object.values(all ?? {}).some((value) => value.includes('*')),
      'has a wildcard, and extensions are compared exactly; write the value out',
    ),
  })
  .refine(
    (one) => !(one.subject && one.subjectRegExp) && !(one.issuer && one.issuerRegExp),
    'has both a text and a regular expression for one field; keep one',
  );

const attestor: z.ZodType<Attestor> = z
  .strictObject({
    keys: keys.optional(),
    certificates: z.strictObject({ ...logs, cert: given, certChain: given }).optional(),
    keyless: keyless.optional(),
    attestor: z.lazy(() => attestorSet).optional(),
    annotations: labels,
    repository: given,
    signatureAlgorithm,
  })
  .check(oneOf('keys', 'certificates', 'keyless', 'attestor'));

const attestorSet: z.ZodType<AttestorSet> = z.strictObject({
  count: z.int().min(0).optional(),
  entries: z.array(attestor).min(1),
});

const attestation = z
  .strictObject({
    type: given,
    predicateType: given,
    name: given,
    attestors: z.array(attestorSet).default([]),
    conditions: z.array(conditions.transform((block) => block ?? {})).default([]),
  })
  .refine(({ type, predicateType }) => type ?? predicateType, 'needs a type');

export const verificationsSchema = z.array(
  z
    .strictObject({
      type: z.enum(['Cosign', 'SigstoreBundle', 'Notary']).default('Cosign'),
      imageReferences: patterns,
      skipImageReferences: patterns,
      attestors: z.array(attestorSet).default([]),
      attestations: z.array(attestation).default([]),
      annotations: labels,
      repository: given,
      mutateDigest: z.boolean().default(true),
      verifyDigest: z.boolean().default(true),
      required: z.boolean().default(true),
      failureAction: action.optional(),
      validate: z
        .strictObject({ message: given, deny: z.strictObject({ conditions }).optional() })
        .optional(),
      imageRegistryCredentials: z.unknown().optional(),
      // Both of cosign's ways to store a signature are always read, and a failure is never cached.
      cosignOCI11: flag,
      useCache: flag,
      image: given,
      key: given,
      roots: given,
      subject: given,
      issuer: given,
      additionalExtensions: labels,
    })
    .transform(({ image, key, roots, subject, issuer, additionalExtensions, ...entry }) => {
      const old: Attestor = key
        ? { keys: { publicKeys: key } }
        : { keyless: { roots, subject, issuer, additionalExtensions } };
      const isOld = Boolean(key ?? issuer ?? subject ?? roots);
      const attestors = [...entry.attestors, ...(isOld ? [{ entries: [old] }] : [])];
      return {
        ...entry,
        imageReferences: [...entry.imageReferences, ...(image ? [image] : [])],
        // The deprecated fields name who made the attestations, where there are any.
        attestors: entry.attestations.length > 0 ? entry.attestors : attestors,
        attestations: entry.attestations.map(({ predicateType, ...one }) => ({
          ...one,
          type: one.type ?? predicateType ?? '',
          attestors: one.attestors.length > 0 ? one.attestors : attestors,
        })),
      };
    }),
);
