// The Notary Project's JWS envelope, verified as its "strict" level does, but for revocation.
import { constants, type KeyObject, verify, X509Certificate } from 'node:crypto';
import * as z from 'zod/mini';
import { ownValue } from '../json/values.ts';
import { jsonIn, stringsIn } from '../registry/content.ts';
import {
  CODE_SIGNING,
  chainOf,
  MOST_CERTIFICATES,
  requireValidAt,
  subjectOf,
} from './certificates.ts';
import type { Envelope, NotationSigner, Signature } from './demand.ts';
import { fingerprintOf } from './keys.ts';
import { hasSubject, isOfProfile } from './notation-identity.ts';
import { quoted, Rejection } from './rejection.ts';
import { stampedTime } from './timestamp.ts';
import { authorityIn } from './trusted-root.ts';

const SCHEME = 'io.cncf.notary.signingScheme';
const EXPIRY = 'io.cncf.notary.expiry';
const AUTHENTIC_TIME = 'io.cncf.notary.authenticSigningTime';
const PLUGIN = 'io.cncf.notary.verificationPlugin';
const TIMESTAMP = 'io.cncf.notary.timestampSignature';
const AWS_PLUGIN = 'com.amazonaws.signer.notation.plugin';
const AWS_PROFILE = 'com.amazonaws.signer.signingProfileVersion';
const UNDERSTOOD = [
  SCHEME,
  EXPIRY,
  AUTHENTIC_TIME,
  PLUGIN,
  'io.cncf.notary.verificationPluginMinVersion',
  AWS_PROFILE,
  'com.amazonaws.signer.signingJob',
];
const SCHEMES = { ca: 'notary.x509', signingAuthority: 'notary.x509.signingAuthority' };
/** The key decides the algorithm, so that a header cannot choose a weaker one. */
const ALGORITHMS = {
  2048: 'PS256',
  3072: 'PS384',
  4096: 'PS512',
  prime256v1: 'ES256',
  secp384r1: 'ES384',
  secp521r1: 'ES512',
};

const time = z.optional(z.iso.datetime({ offset: true }));
const jws = z.object({
  payload: z.string(),
  protected: z.string(),
  signature: z.string(),
  header: z.object({
    x5c: z.array(z.string()).check(z.maxLength(MOST_CERTIFICATES)),
    [TIMESTAMP]: z.optional(z.string()),
  }),
});
const protectedHeader = z.object({
  alg: z.string(),
  cty: z.literal('application/vnd.cncf.notary.payload.v1+json'),
  crit: z.array(z.string()),
  [SCHEME]: z.string(),
  [EXPIRY]: time,
  [AUTHENTIC_TIME]: time,
  [PLUGIN]: z.optional(z.string()),
  [AWS_PROFILE]: z.optional(z.string()),
});
const target = z.object({
  targetArtifact: z.object({ digest: z.string(), annotations: z.optional(z.unknown()) }),
});

type Jws = z.output<typeof jws>;
type Header = z.output<typeof protectedHeader>;

const decode = (base64: string) => Buffer.from(base64, 'base64');

/** Throws on bytes that are not such an envelope. */
export function notationEnvelope(blob: Buffer): Envelope {
  const envelope = jws.parse(jsonIn(blob));
  const header = protectedHeader.parse(jsonIn(decode(envelope.protected)));
  const payload = jsonIn(decode(envelope.payload));
  const { digest, annotations } = target.parse(payload).targetArtifact;
  return {
    statement: { subjects: [digest], annotations: stringsIn(annotations), payload },
    size: envelope.payload.length,
    async signedBy(signer) {
      if (signer.type === 'notation') return notationSignature(envelope, header, signer);
      throw new Rejection('other-signer', 'was not made with a trusted key');
    },
  };
}

function notationSignature(envelope: Jws, header: Header, signer: NotationSigner): Signature {
  const carried = envelope.header.x5c.map((each) => new X509Certificate(decode(each)));
  const [leaf] = carried;
  if (!leaf || leaf.ca || !isIntact(envelope, header.alg, leaf.publicKey)) {
    throw new Rejection('unreadable', 'was not made by the certificate that it carries');
  }
  const { storeType = 'ca' } = signer;
  if (header[SCHEME] !== SCHEMES[storeType]) {
    const problem = `is of the scheme ${quoted(header[SCHEME])}, which a ${storeType} store cannot vouch for`;
    throw new Rejection('other-signer', problem);
  }
  const signedAt = signingTimeOf(envelope, header, signer);
  const trusted = authorityIn(signer.trustStore).certificates;
  const chain = chainOf(
    leaf,
    { carried, trusted },
    { usage: CODE_SIGNING, time: signedAt ?? Date.now() },
  );
  const who = requireHolder(leaf, header, signer);
  if (signedAt === undefined && (signer.timestampAuthorities || storeType !== 'ca')) {
    throw new Rejection('transparency', 'has no timestamp from a trusted authority');
  }
  const expiry = header[EXPIRY] ? Date.parse(header[EXPIRY]) : Infinity;
  if (expiry <= Date.now()) throw new Rejection('expired', `expired at ${header[EXPIRY]}`);
  const key = storeType === 'ca' ? fingerprintOf(leaf.publicKey) : undefined;
  return { who, key, until: Math.min(expiry, requireValidAt(chain, signedAt)) };
}

function isIntact(envelope: Jws, algorithm: string, key: KeyObject): boolean {
  const { modulusLength, namedCurve } = key.asymmetricKeyDetails ?? {};
  if (ownValue(ALGORITHMS, `${modulusLength ?? namedCurve}`) !== algorithm) return false;
  return verify(
    `sha${algorithm.slice(2)}`,
    Buffer.from(`${envelope.protected}.${envelope.payload}`),
    namedCurve
      ? { key, dsaEncoding: 'ieee-p1363' }
      : { key, padding: constants.RSA_PKCS1_PSS_PADDING },
    decode(envelope.signature),
  );
}

/** The time that the holder of an ordinary certificate states proves nothing, and is not read. */
function signingTimeOf(envelope: Jws, header: Header, signer: NotationSigner): number | undefined {
  if (signer.storeType === 'signingAuthority') {
    return header[AUTHENTIC_TIME] ? Date.parse(header[AUTHENTIC_TIME]) : undefined;
  }
  const stamp = envelope.header[TIMESTAMP];
  if (!stamp || !signer.timestampAuthorities) return undefined;
  const authorities = [authorityIn(signer.timestampAuthorities)];
  return stampedTime(decode(stamp), decode(envelope.signature), authorities);
}

function requireHolder(leaf: X509Certificate, header: Header, { identities }: NotationSigner) {
  const { [PLUGIN]: plugin = AWS_PLUGIN, [AWS_PROFILE]: profile } = header;
  const unknown =
    plugin === AWS_PLUGIN ? header.crit.find((name) => !UNDERSTOOD.includes(name)) : plugin;
  if (unknown !== undefined) {
    throw new Rejection('untrusted', `depends on ${quoted(unknown)}, which cannot be checked`);
  }
  // One authority signs for all of AWS's customers, so only the profile tells them apart.
  const isByAws = header[PLUGIN] !== undefined || profile !== undefined;
  const who = isByAws ? quoted(profile) : subjectOf(leaf);
  const fits = (identity: string) =>
    isByAws ? isOfProfile(profile ?? '', identity) : identity === '*' || hasSubject(leaf, identity);
  if (identities.some(fits)) return isByAws ? who.replace(/\/[^/]*$/, '') : who;
  throw new Rejection('identity', `is by ${who}, which is not an identity that may sign`);
}
