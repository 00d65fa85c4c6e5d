// RFC 3161 timestamps. Sigstore's own verifier needs the authority's signing certificate in advance,
// and takes RSA with SHA-256 alone. The authorities that Notation's users have fit neither.
import { createHash, verify, X509Certificate } from 'node:crypto';
import { ownValue } from '../json/values.ts';
import { chainOf, MOST_CERTIFICATES, requireValidAt, TIME_STAMPING } from './certificates.ts';
import { childrenOf, type Der, descend, oidOf, readDer, TAGS } from './der.ts';
import { type Authority, isInForce } from './trusted-root.ts';

const TIMESTAMP_INFO = '1.2.840.113549.1.9.16.1.4';
const MESSAGE_DIGEST = '1.2.840.113549.1.9.4';
const OID_TAG = 0x06;
const HASHES = {
  '2.16.840.1.101.3.4.2.1': 'sha256',
  '2.16.840.1.101.3.4.2.2': 'sha384',
  '2.16.840.1.101.3.4.2.3': 'sha512',
};

/**
 * When one of the authorities saw the signature, or `undefined` if the timestamp does not prove
 * that. It takes a whole response, as cosign stores it, or the token alone, as Notation does.
 */
export function stampedTime(
  stamp: Buffer,
  signature: Buffer,
  authorities: readonly Authority[],
): number | undefined {
  try {
    const whole = readDer(stamp);
    const token = descend(whole, 0).tag === OID_TAG ? whole : descend(whole, 1);
    const signedData = descend(token, 1, 0);
    if (oidOf(descend(signedData, 2, 0)) !== TIMESTAMP_INFO) return undefined;
    const info = readDer(descend(signedData, 2, 1, 0).content);
    if (!isHashOf(signature, descend(info, 2, 0), descend(info, 2, 1))) return undefined;
    const time = timeOf(descend(info, 4));
    const trusted = authorities
      .filter((each) => isInForce(each, time))
      .flatMap(({ certificates }) => certificates);
    const carried = carriedBy(signedData);
    const leaf = signerOf(descend(signedData, -1, 0), info, [...trusted, ...carried]);
    if (!leaf) return undefined;
    requireValidAt(chainOf(leaf, { carried, trusted }, { usage: TIME_STAMPING, time }), time);
    return time;
  } catch {
    return undefined;
  }
}

function hashNamed(algorithm: Der): string {
  const hash = ownValue(HASHES, oidOf(descend(algorithm, 0)));
  if (!hash) throw new RangeError('the hash is not SHA-2');
  return hash;
}

function isHashOf(data: Buffer, algorithm: Der, { content }: Der): boolean {
  return createHash(hashNamed(algorithm)).update(data).digest().equals(content);
}

function timeOf({ content }: Der): number {
  const digits = /^(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d(?:\.\d+)?)Z$/;
  return Date.parse(content.toString().replace(digits, '$1-$2-$3T$4:$5:$6Z'));
}

function carriedBy(signedData: Der): X509Certificate[] {
  const list = childrenOf(signedData).find(({ tag }) => tag === TAGS.context);
  return (list ? childrenOf(list) : [])
    .slice(0, MOST_CERTIFICATES)
    .map(({ bytes }) => new X509Certificate(bytes));
}

/** The signature is over a set of attributes, one of which is the hash of the timestamp itself. */
function signerOf(signerInfo: Der, info: Der, candidates: X509Certificate[]) {
  const [algorithm, attributes] = [descend(signerInfo, 2), descend(signerInfo, 3)];
  const digest = childrenOf(attributes).find((each) => oidOf(descend(each, 0)) === MESSAGE_DIGEST);
  if (!digest || !isHashOf(info.bytes, algorithm, descend(digest, 1, 0))) return undefined;
  const signed = Buffer.concat([Buffer.of(TAGS.set), attributes.bytes.subarray(1)]);
  const signature = descend(signerInfo, 5).content;
  return candidates.find(
    ({ publicKey }) =>
      /^(rsa|ec)$/.test(`${publicKey.asymmetricKeyType}`) &&
      verify(hashNamed(algorithm), signed, publicKey, signature),
  );
}
