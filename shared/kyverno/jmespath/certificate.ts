// A certificate or a request for one, under the names that Go gives their fields.
import { createPublicKey, X509Certificate } from 'node:crypto';

const NAME_PARTS = {
  '550406': 'Country',
  '55040a': 'Organization',
  '55040b': 'OrganizationalUnit',
  '550407': 'Locality',
  '550408': 'Province',
  '550409': 'StreetAddress',
  '550411': 'PostalCode',
};
const ALTERNATIVE_NAMES = Buffer.from('0603551d11', 'hex');
const KEY_ALGORITHMS: Record<string, number> = { rsa: 1, dsa: 2, ec: 3, ed25519: 4 };

/** One value of DER. */
interface Element {
  readonly tag: number;
  readonly whole: Buffer;
  readonly content: Buffer;
}

function elementsIn(bytes: Buffer = Buffer.alloc(0)): Element[] {
  const elements: Element[] = [];
  for (let at = 0; at < bytes.length; ) {
    const first = bytes.readUInt8(at + 1);
    const more = first > 0x80 ? first - 0x80 : 0;
    const start = at + 2 + more;
    const end = start + (more ? bytes.readUIntBE(at + 2, more) : first);
    const [whole, content] = [bytes.subarray(at, end), bytes.subarray(start, end)];
    elements.push({ tag: bytes.readUInt8(at), whole, content });
    at = end;
  }
  return elements;
}

const within = (element: Element | undefined) => elementsIn(element?.content);
const orNull = <T>(list: T[]) => (list.length > 0 ? list : null);
const decimal = (hex: string) => BigInt(`0x${hex || 0}`).toString();
const timeOf = (text: string) => new Date(text).toISOString().replace('.000', '');

function nameOf(name: Element | undefined) {
  const parts = within(name).flatMap(within).map(within);
  const valuesOf = (id: string) =>
    parts.flatMap(([type, value]) =>
      type?.content.toString('hex') === id ? `${value?.content}` : [],
    );
  return {
    CommonName: valuesOf('550403').at(-1) ?? '',
    SerialNumber: valuesOf('550405').at(-1) ?? '',
    ...Object.fromEntries(
      Object.entries(NAME_PARTS).map(([id, key]) => [key, orNull(valuesOf(id))]),
    ),
  };
}

/** Extensions nest differently in a certificate and in a request, so this one is searched for. */
function alternativeNames(elements: Element[]): Element[] {
  return elements.flatMap((element) => {
    const children = element.tag & 0x20 ? within(element) : [];
    const isIt = children[0]?.whole.equals(ALTERNATIVE_NAMES);
    return isIt ? within(within(children.at(-1))[0]) : alternativeNames(children);
  });
}

function sharedFields(subject: Element | undefined, keyInfo: Element | undefined, rest: Element[]) {
  const key = createPublicKey({ key: keyInfo?.whole ?? '', format: 'der', type: 'spki' });
  const { n = '', e = '' } = key.asymmetricKeyType === 'rsa' ? key.export({ format: 'jwk' }) : {};
  const [N, E] = [n, e].map((part) => decimal(Buffer.from(part, 'base64url').toString('hex')));
  const names = alternativeNames(rest);
  const tagged = (tag: number) =>
    names.filter((name) => name.tag === tag).map((name) => name.content);
  return {
    Subject: nameOf(subject),
    PublicKey: n ? { N, E: Number(E) } : null,
    PublicKeyAlgorithm: KEY_ALGORITHMS[key.asymmetricKeyType ?? ''] ?? 0,
    EmailAddresses: orNull(tagged(0x81).map(String)),
    DNSNames: orNull(tagged(0x82).map(String)),
    IPAddresses: orNull(tagged(0x87).map(addressOf)),
  };
}

function addressOf(bytes: Buffer): string {
  if (bytes.length === 4) return bytes.join('.');
  const groups = bytes.toString('hex').match(/.{4}/g) ?? [];
  return new URL(`http://[${groups.join(':')}]`).hostname.slice(1, -1);
}

export function decodeCertificate(pem: string): unknown {
  const [, request, body] = /-----BEGIN CERTIFICATE( REQUEST)?-----([^-]*)-----END/.exec(pem) ?? [];
  if (!body) throw new SyntaxError('the text is not a certificate in PEM');
  const der = Buffer.from(body, 'base64');
  const fields = within(within(elementsIn(der)[0])[0]);
  const Raw = der.toString('base64');
  if (request) return { Raw, Version: 0, ...sharedFields(fields[1], fields[2], fields.slice(3)) };
  const certificate = new X509Certificate(der);
  const version = fields[0]?.tag === 0xa0 ? within(fields.shift())[0]?.content[0] : 0;
  return {
    Raw,
    Version: (version ?? 0) + 1,
    SerialNumber: Number(decimal(certificate.serialNumber)),
    Issuer: nameOf(fields[2]),
    NotBefore: timeOf(certificate.validFrom),
    NotAfter: timeOf(certificate.validTo),
    IsCA: certificate.ca,
    ...sharedFields(fields[4], fields[5], fields.slice(6)),
  };
}
