import 'reflect-metadata';
import { KeyObject, randomBytes, webcrypto } from 'node:crypto';
import * as x509 from '@peculiar/x509';

export const HOUR_MS = 3_600_000;
const EC = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const RSA = {
  name: 'RSASSA-PKCS1-v1_5',
  modulusLength: 2048,
  publicExponent: Uint8Array.of(1, 0, 1),
  hash: 'SHA-256',
};

/**
 * A certificate with its key: `{ cert, key, chain }` in PEM. Without an `issuer` it is a root.
 * `hours` is its span around the present, and `authority` the limit on those below it.
 */
export async function issue(name, options = {}) {
  const { issuer, rsa, uri, hours = [-48, 48], usage = 'codeSigning', extensions = [] } = options;
  const { authority = issuer ? undefined : 5, now = Date.now() } = options;
  const algorithm = rsa ? RSA : EC;
  const keys = await webcrypto.subtle.generateKey(algorithm, true, ['sign', 'verify']);
  const subject = name && `C=US, ST=WA, O=Acme, CN=${name}`;
  const { keyCertSign, digitalSignature } = x509.KeyUsageFlags;
  const purpose = usage && [x509.ExtendedKeyUsage[usage]];
  const own =
    authority === undefined
      ? [
          new x509.KeyUsagesExtension(digitalSignature, true),
          purpose && new x509.ExtendedKeyUsageExtension(purpose, usage === 'timeStamping'),
          uri && new x509.SubjectAlternativeNameExtension([{ type: 'url', value: uri }]),
        ]
      : [
          new x509.KeyUsagesExtension(keyCertSign, true),
          new x509.BasicConstraintsExtension(true, authority, true),
        ];
  const certificate = await x509.X509CertificateGenerator.create({
    serialNumber: options.serialNumber ?? `01${randomBytes(8).toString('hex')}`,
    subject,
    issuer: issuer?.subject ?? subject,
    notBefore: new Date(now + hours[0] * HOUR_MS),
    notAfter: new Date(now + hours[1] * HOUR_MS),
    publicKey: options.publicKey ?? keys.publicKey,
    signingKey: issuer?.signingKey ?? keys.privateKey,
    signingAlgorithm: issuer?.algorithm ?? algorithm,
    extensions: [...own.filter(Boolean), ...extensions.map((each) => new x509.Extension(...each))],
  });
  const cert = `${certificate.toString('pem')}\n`;
  return {
    subject,
    algorithm,
    signingKey: keys.privateKey,
    key: KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' }),
    cert,
    chain: cert + (issuer?.chain ?? ''),
  };
}
