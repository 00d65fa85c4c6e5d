import { createHash, createHmac, randomUUID } from 'node:crypto';
import { fromJson } from '../values/json.ts';
import { RegoObject, type Value } from '../values/value.ts';
import {
  type Builtin,
  type Builtins,
  items,
  noResult,
  object,
  once,
  succeeds,
  text,
} from './operands.ts';

const UUID =
  /^(?:urn:uuid:)?(\w{8}-\w{4}-\w{4}-\w{4}-\w{12})$|^.(\w{8}-\w{4}-\w{4}-\w{4}-\w{12}).$|^(\w{32})$/i;
const UUID_VARIANTS = ['Reserved', 'RFC4122', 'Microsoft', 'Future'];
const UUID_DOMAINS = ['Person', 'Group', 'Org'];
/** In tenths of a microsecond since 1582. */
const UUID_EPOCH = 122_192_928_000_000_000n;

function fromBase64(encoded: string, alphabet: RegExp): string {
  const joined = encoded.replace(/[\r\n]/g, '');
  if (joined.length % 4 !== 0 || !alphabet.test(joined)) noResult();
  return Buffer.from(joined, 'base64').toString();
}

const decodeBase64 = (encoded: Value) => fromBase64(text(encoded), /^[A-Za-z\d+/]*={0,2}$/);

function decodeBase64Url(encoded: string): string {
  const padded = encoded.endsWith('=')
    ? encoded
    : encoded.padEnd(Math.ceil(encoded.length / 4) * 4, '=');
  return fromBase64(padded, /^[-\w]*={0,2}$/);
}

function decodeHex(encoded: string): string {
  const bytes = Buffer.from(encoded, 'hex');
  return bytes.length * 2 === encoded.length && !/[^\da-f]/i.test(encoded)
    ? bytes.toString()
    : noResult();
}

function encodeQuery(plain: Value): string {
  const percent = (mark: string) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`;
  return encodeURIComponent(text(plain))
    .replace(/[!'()*]/g, percent)
    .replaceAll('%20', '+');
}

function decodeQuery(encoded: string): string {
  if (/%(?![\da-f]{2})/i.test(encoded)) noResult();
  return encoded
    .replaceAll('+', ' ')
    .replace(/(?:%..)+/g, (run) => decodeHex(run.replaceAll('%', '')));
}

function encodeQueryObject(query: RegoObject): string {
  const pairs = query.entries.flatMap(([key, value]) =>
    (typeof value === 'string' ? [value] : items(value)).map(
      (each) => `${encodeQuery(key)}=${encodeQuery(each)}`,
    ),
  );
  return pairs.join('&');
}

function decodeQueryObject(query: string): RegoObject {
  if (query.includes(';')) noResult();
  const values = new Map<string, string[]>();
  for (const pair of query.split('&').filter(Boolean)) {
    const [key = '', ...rest] = pair.split('=').map(decodeQuery);
    if (!values.get(key)?.push(rest.join('='))) values.set(key, [rest.join('=')]);
  }
  return new RegoObject(values);
}

function parseUuid(written: string): Value {
  const hex = (UUID.exec(written) ?? noResult()).slice(1).join('').replaceAll('-', '');
  const bytes = Buffer.from(hex, 'hex');
  if (bytes.length !== 16) noResult();
  const version = bytes.readUInt8(6) >> 4;
  const variant = UUID_VARIANTS[Math.min(Math.clz32(~(bytes.readUInt8(8) << 24)), 3)];
  if (version !== 1 && version !== 2) return fromJson({ version, variant });
  const ticks = BigInt(`0x${hex.slice(13, 16)}${hex.slice(8, 12)}${hex.slice(0, 8)}`);
  const [domain, node] = [bytes.readUInt8(9), bytes.readUInt8(10)];
  return fromJson({
    version,
    variant,
    time: BigInt.asIntN(64, (ticks - UUID_EPOCH) * 100n),
    clocksequence: bytes.readUInt16BE(8) & 0x3fff,
    nodeid: bytes.toString('hex', 10).replace(/..(?!$)/g, '$&-'),
    macvariables: `${node & 2 ? 'local' : 'global'}:${node & 1 ? 'multicast' : 'unicast'}`,
    ...(version === 2 && {
      id: bytes.readUInt32BE(0),
      domain: UUID_DOMAINS[domain] ?? `Domain${domain}`,
    }),
  });
}

function digest(algorithm: string): Builtin {
  return (message) => createHash(algorithm).update(text(message)).digest('hex');
}

function hmac(algorithm: string): Builtin {
  return (message, key) => createHmac(algorithm, text(key)).update(text(message)).digest('hex');
}

export const ENCODINGS: Builtins = {
  'base64.decode': decodeBase64,
  'base64.is_valid': (encoded) => succeeds(() => decodeBase64(encoded)),
  'base64url.decode': (encoded) => decodeBase64Url(text(encoded)),
  'base64url.encode_no_pad': (plain) => Buffer.from(text(plain)).toString('base64url'),
  'hex.decode': (encoded) => decodeHex(text(encoded)),
  'hex.encode': (plain) => Buffer.from(text(plain)).toString('hex'),
  'urlquery.decode': (encoded) => decodeQuery(text(encoded)),
  'urlquery.decode_object': (query) => decodeQueryObject(text(query)),
  'urlquery.encode': encodeQuery,
  'urlquery.encode_object': (query) => encodeQueryObject(object(query)),
  'crypto.md5': digest('md5'),
  'crypto.sha1': digest('sha1'),
  'crypto.sha256': digest('sha256'),
  'crypto.hmac.md5': hmac('md5'),
  'crypto.hmac.sha1': hmac('sha1'),
  'crypto.hmac.sha256': hmac('sha256'),
  'crypto.hmac.sha512': hmac('sha512'),
  // By their digests, so that the time taken says nothing of either.
  'crypto.hmac.equal'(left, right) {
    return digest('sha256').call(this, left) === digest('sha256').call(this, right);
  },
  'uuid.parse': (written) => parseUuid(text(written)),
  'uuid.rfc4122'(key) {
    return once(this, `uuid ${text(key)}`, randomUUID);
  },
};
