import { generateKeyPairSync, sign, X509Certificate } from 'node:crypto';

const CERTIFICATES = ['crt', 'ca-file', 'ca-verify-file', 'ca-sign-file', 'httpclient.ssl.ca-file'];

let certificate: string | undefined;

/** What the check reads in place of a file that exists only where HAProxy runs. */
export function standInFor(directive: string, previous: string): string {
  if (directive === 'errorfile' || previous === 'errorfile') {
    return 'HTTP/1.1 503 Service Unavailable\r\nContent-Length: 0\r\n\r\n';
  }
  if (!CERTIFICATES.includes(previous)) return '';
  certificate ??= selfSigned();
  return certificate;
}

/** Node can make a key and read a certificate, but not make one. It is never served or trusted. */
function selfSigned(): string {
  const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const hex = (text: string) => Buffer.from(text, 'hex');
  const sequence = (...parts: Buffer[]) => der(0x30, ...parts);
  const ecdsaWithSha256 = sequence(der(0x06, hex('2a8648ce3d040302')));
  const commonName = sequence(der(0x06, hex('550403')), der(0x0c, Buffer.from('stand-in')));
  const name = sequence(der(0x31, commonName));
  const validity = ['200101000000Z', '491231000000Z'].map((time) => der(0x17, Buffer.from(time)));
  const key = publicKey.export({ type: 'spki', format: 'der' });
  const serial = der(0x02, hex('01'));
  const signed = sequence(serial, ecdsaWithSha256, name, sequence(...validity), name, key);
  const signature = der(0x03, hex('00'), sign('sha256', signed, privateKey));
  const pem = new X509Certificate(sequence(signed, ecdsaWithSha256, signature)).toString();
  return `${pem}${privateKey.export({ type: 'pkcs8', format: 'pem' })}`;
}

function der(tag: number, ...parts: Buffer[]): Buffer {
  const content = Buffer.concat(parts);
  const { length } = content;
  const long = length < 256 ? [0x81, length] : [0x82, length >> 8, length & 255];
  return Buffer.concat([Buffer.from([tag, ...(length < 128 ? [length] : long)]), content]);
}
