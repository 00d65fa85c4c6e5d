// Cosign stores a signature as a layer under a `.sig` or `.att` tag, or as a bundle that refers to the
// image. Each function here throws on bytes that are not of its format.
import { X509Certificate } from 'node:crypto';
import { bundleFromJSON, type TransparencyLogEntry } from '@sigstore/bundle';
import { dsse } from '@sigstore/core';
import * as z from 'zod/mini';
import { type Descriptor, jsonIn, stringsIn } from '../registry/content.ts';
import { MOST_CERTIFICATES, pemBlocksIn } from './certificates.ts';
import { type CosignMaterial, cosignSignature } from './cosign.ts';
import type { Envelope, Statement } from './demand.ts';

/** In a bundle, a plain signature is an attestation of this type. */
export const SIGNATURE_PREDICATE = 'https://sigstore.dev/cosign/sign/v1';
const IN_TOTO = 'application/vnd.in-toto+json';

const simpleSigning = z.object({
  critical: z.object({
    type: z.literal('cosign container image signature'),
    image: z.object({ 'docker-manifest-digest': z.string() }),
  }),
  optional: z.optional(z.unknown()),
});
const dsseEnvelope = z.object({
  payloadType: z.literal(IN_TOTO),
  payload: z.string(),
  signatures: z.tuple([z.object({ sig: z.string() })]),
});
const inToto = z.object({
  subject: z.array(
    z.object({ digest: z.record(z.string(), z.string()), annotations: z.optional(z.unknown()) }),
  ),
  predicateType: z.string(),
  predicate: z.optional(z.unknown()),
});
const rekorBundle = z.object({
  SignedEntryTimestamp: z.string(),
  Payload: z.object({
    body: z.string(),
    integratedTime: z.number(),
    logIndex: z.number(),
    logID: z.string(),
  }),
});
const rekorBody = z.object({ kind: z.string(), apiVersion: z.string() });
const timestamp = z.object({ SignedRFC3161Timestamp: z.string() });

const decode = (base64: string) => Buffer.from(base64, 'base64');

export function taggedSignature(payload: Buffer, layer: Descriptor): Envelope {
  const json = jsonIn(payload);
  const { critical, optional } = simpleSigning.parse(json);
  const subjects = [critical.image['docker-manifest-digest']];
  const signature = decode(layer.annotations['dev.cosignproject.cosign/signature'] ?? '');
  return envelopeOf(
    { subjects, annotations: stringsIn(optional), payload: json },
    { signed: payload, payload, signature, ...proofsOf(layer) },
  );
}

export function taggedAttestation(blob: Buffer, layer: Descriptor): Envelope {
  const { payload, signatures } = dsseEnvelope.parse(jsonIn(blob));
  return attestationOf({
    payload: decode(payload),
    signature: decode(signatures[0].sig),
    // Under a tag, cosign has the whole envelope stamped.
    stamped: blob,
    ...proofsOf(layer),
  });
}

export function bundled(blob: Buffer): Envelope {
  const { content, verificationMaterial: material } = bundleFromJSON(jsonIn(blob));
  const envelope = content.$case === 'dsseEnvelope' ? content.dsseEnvelope : undefined;
  const [only] = envelope?.signatures ?? [];
  if (envelope?.payloadType !== IN_TOTO || !only) throw new TypeError('it is not in-toto');
  const key = material.content;
  const chain = key.$case === 'x509CertificateChain' ? key.x509CertificateChain.certificates : [];
  return attestationOf({
    payload: envelope.payload,
    signature: only.sig,
    certificates: parseAll(
      (key.$case === 'certificate' ? [key.certificate] : chain).map(({ rawBytes }) => rawBytes),
    ),
    entries: material.tlogEntries,
    timestamps: (material.timestampVerificationData?.rfc3161Timestamps ?? []).map(
      ({ signedTimestamp }) => signedTimestamp,
    ),
  });
}

function attestationOf(material: Omit<CosignMaterial, 'signed'>): Envelope {
  const payload = jsonIn(material.payload);
  const { subject, predicateType, predicate } = inToto.parse(payload);
  const subjects = subject.flatMap(({ digest }) =>
    Object.entries(digest).map(([algorithm, hex]) => `${algorithm}:${hex}`),
  );
  // With several subjects, one's annotations must not pass for another's.
  const annotations = stringsIn(subject.length === 1 && subject[0]?.annotations);
  const attested = predicateType !== SIGNATURE_PREDICATE && { predicateType, predicate };
  return envelopeOf(
    { subjects, annotations, payload, ...attested },
    { ...material, signed: dsse.preAuthEncoding(IN_TOTO, material.payload) },
  );
}

function envelopeOf(statement: Statement, material: CosignMaterial): Envelope {
  return {
    statement,
    size: material.payload.length,
    signedBy: (signer, signal) => cosignSignature(material, signer, signal),
  };
}

function parseAll(certificates: (Buffer | string)[]): X509Certificate[] {
  return certificates.slice(0, MOST_CERTIFICATES).map((each) => new X509Certificate(each));
}

function proofsOf({ annotations }: Descriptor) {
  const noted = (name: string) => annotations[`dev.sigstore.cosign/${name}`] ?? '';
  const logged = rekorBundle.safeParse(jsonIn(noted('bundle'))).data;
  const stamp = timestamp.safeParse(jsonIn(noted('rfc3161timestamp'))).data;
  return {
    certificates: parseAll(pemBlocksIn(noted('certificate') + noted('chain'))),
    entries: logged ? [entryOf(logged)] : [],
    timestamps: stamp ? [decode(stamp.SignedRFC3161Timestamp)] : [],
  };
}

function entryOf({ SignedEntryTimestamp, Payload }: z.output<typeof rekorBundle>) {
  const canonicalizedBody = decode(Payload.body);
  const { kind, apiVersion } = rekorBody.parse(jsonIn(canonicalizedBody));
  return {
    canonicalizedBody,
    kindVersion: { kind, version: apiVersion },
    logId: { keyId: Buffer.from(Payload.logID, 'hex') },
    logIndex: String(Payload.logIndex),
    integratedTime: String(Payload.integratedTime),
    inclusionPromise: { signedEntryTimestamp: decode(SignedEntryTimestamp) },
    inclusionProof: undefined,
  } satisfies TransparencyLogEntry;
}
