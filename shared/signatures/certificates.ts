import { X509Certificate } from 'node:crypto';
import { childrenOf, type Der, descend, oidOf, readDer, TAGS } from './der.ts';
import { quoted, Rejection } from './rejection.ts';

export const CODE_SIGNING = '1.3.6.1.5.5.7.3.3';
export const TIME_STAMPING = '1.3.6.1.5.5.7.3.8';
export const ALTERNATIVE_NAMES = '2.5.29.17';
const KEY_USAGE = '2.5.29.15';
const BASIC_CONSTRAINTS = '2.5.29.19';
const NAME_CONSTRAINTS = '2.5.29.30';
const EXTENDED_KEY_USAGE = '2.5.29.37';
const ANY_USAGE = '2.5.29.37.0';
/** No policy is asked for, so a certificate's list of them restricts nothing. */
const POLICIES = '2.5.29.32';
const UNDERSTOOD = [KEY_USAGE, ALTERNATIVE_NAMES, BASIC_CONSTRAINTS, EXTENDED_KEY_USAGE, POLICIES];
const DIGITAL_SIGNATURE = 0x80;
export const MOST_CERTIFICATES = 10;

/** The signing certificate first, and a trusted one last. */
export type Chain = readonly [X509Certificate, ...X509Certificate[]];

export function pemBlocksIn(text: string): string[] {
  return text.match(/-----BEGIN [A-Z ]+-----[^-]*-----END [A-Z ]+-----/g) ?? [];
}

/** Throws on a block that is not a certificate. */
export function certificatesIn(pem: string): X509Certificate[] {
  return pemBlocksIn(pem).map((block) => new X509Certificate(block));
}

/** By OID, each with the content of its octet string. */
export function extensionsOf({ raw }: X509Certificate) {
  const list = childrenOf(descend(readDer(raw), 0)).find(({ tag }) => tag === TAGS.context + 3);
  const entry = (extension: Der) => {
    const flag = descend(extension, 1);
    const isCritical = flag.tag === TAGS.boolean && flag.content[0] !== 0;
    const value = descend(extension, -1).content;
    return [oidOf(descend(extension, 0)), { isCritical, value }] as const;
  };
  return new Map(list ? childrenOf(descend(list, 0)).map(entry) : []);
}

export function subjectOf(certificate: X509Certificate): string {
  return quoted(certificate.subject?.replaceAll('\n', ', ') ?? certificate.subjectAltName);
}

/**
 * The way from a certificate to one of `trusted`, through those that the signature carries. Dates
 * are left to `requireValidAt`. An authority that was renewed is taken as it was at `time`.
 */
export function chainOf(
  leaf: X509Certificate,
  known: { carried: readonly X509Certificate[]; trusted: readonly X509Certificate[] },
  { usage, time }: { usage: string; time: number },
): Chain {
  const chain: [X509Certificate, ...X509Certificate[]] = [leaf];
  const candidates = [...known.trusted, ...known.carried.slice(0, MOST_CERTIFICATES)];
  let last = leaf;
  while (!known.trusted.some(({ raw }) => raw.equals(last.raw))) {
    const issuers = candidates.filter((each) => !chain.includes(each) && hasIssued(each, last));
    const issuer = issuers.find((each) => isValidAt(each, time)) ?? issuers[0];
    if (!issuer) {
      const name = quoted(leaf.issuer?.replaceAll('\n', ', '));
      throw new Rejection('untrusted', `has a certificate from ${name}, which is not trusted`);
    }
    chain.push(issuer);
    last = issuer;
  }
  for (const [depth, certificate] of chain.entries()) {
    const flaw = flawOf(certificate, depth, usage);
    if (flaw) {
      throw new Rejection(
        'untrusted',
        `rests on the certificate ${subjectOf(certificate)}, ${flaw}`,
      );
    }
  }
  return chain;
}

/** `checkIssued` compares the names, and looks at the issuer's key usage. */
function hasIssued(issuer: X509Certificate, certificate: X509Certificate): boolean {
  return issuer.ca && certificate.checkIssued(issuer) && certificate.verify(issuer.publicKey);
}

function flawOf(certificate: X509Certificate, depth: number, usage: string): string | undefined {
  const extensions = extensionsOf(certificate);
  const parsed = (oid: string) => {
    const found = extensions.get(oid);
    return found && readDer(found.value);
  };
  for (const [oid, { isCritical }] of extensions) {
    if (oid === NAME_CONSTRAINTS || (isCritical && !UNDERSTOOD.includes(oid))) {
      return `whose extension ${oid} cannot be checked`;
    }
  }
  const purposes = parsed(EXTENDED_KEY_USAGE);
  // Anyone who holds a certificate for no stated purpose could otherwise vouch for the time.
  const isForIt = purposes
    ? childrenOf(purposes).some((each) => [usage, depth > 0 && ANY_USAGE].includes(oidOf(each)))
    : depth > 0 || usage !== TIME_STAMPING;
  const bits = parsed(KEY_USAGE)?.content[1] ?? DIGITAL_SIGNATURE;
  if (!isForIt || (depth === 0 && !(bits & DIGITAL_SIGNATURE))) return 'which is for another use';
  const constraints = parsed(BASIC_CONSTRAINTS);
  const limit = constraints && childrenOf(constraints).find(({ tag }) => tag === TAGS.integer);
  const isTooDeep = limit && depth - 1 > limit.content.readUIntBE(0, limit.content.length);
  return isTooDeep ? 'which may not have so many authorities below it' : undefined;
}

function isValidAt({ validFrom, validTo }: X509Certificate, time: number): boolean {
  return Date.parse(validFrom) <= time && time <= Date.parse(validTo);
}

/**
 * Holds a chain to the time at which it is known to have signed or, where none is known, to the
 * present. Returns until when that stays true.
 */
export function requireValidAt(chain: Chain, signedAt: number | undefined): number {
  const invalid = chain.find((each) => !isValidAt(each, signedAt ?? Date.now()));
  if (!invalid) {
    return signedAt === undefined
      ? Math.min(...chain.map(({ validTo }) => Date.parse(validTo)))
      : Infinity;
  }
  const iso = (time: string | number) => new Date(time).toISOString().replace('.000', '');
  const isEarly = (signedAt ?? Date.now()) < Date.parse(invalid.validFrom);
  const span = isEarly
    ? `starts at ${iso(invalid.validFrom)}`
    : `expired at ${iso(invalid.validTo)}`;
  throw new Rejection(
    'expired',
    signedAt === undefined
      ? `has no trusted timestamp, and a certificate that ${span}`
      : `was made at ${iso(signedAt)} with a certificate that ${span}`,
  );
}
