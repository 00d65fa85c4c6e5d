// No program here makes AWS Signer's envelopes, so these are put together from the specification.
import { sign } from 'node:crypto';
import { beforeAll, expect, test } from 'vitest';
import { certificatesIn } from '../../../shared/signatures/certificates.ts';
import { notationEnvelope } from '../../../shared/signatures/notation.ts';
import { HOUR_MS, issue } from '../../harness/pki.ts';

const PROFILE = 'arn:aws:signer:eu-west-1:111122223333:/signing-profiles/release';
const TIME = 'io.cncf.notary.authenticSigningTime';
const PLUGIN = 'io.cncf.notary.verificationPlugin';
const hoursAgo = (hours) => new Date(Date.now() - hours * HOUR_MS).toISOString();
const encode = (value) => Buffer.from(JSON.stringify(value)).toString('base64url');
let root;
let leaf;
beforeAll(async () => {
  root = await issue('root');
  leaf = await issue('signer', { issuer: root, hours: [-10, -5] });
});

function judged({ header, signer, envelope }) {
  const attributes = {
    'io.cncf.notary.signingScheme': 'notary.x509.signingAuthority',
    [TIME]: hoursAgo(7),
    [PLUGIN]: 'com.amazonaws.signer.notation.plugin',
    'com.amazonaws.signer.signingProfileVersion': `${PROFILE}/AbC123`,
  };
  const cty = 'application/vnd.cncf.notary.payload.v1+json';
  const signed = {
    protected: encode({
      alg: 'ES256',
      cty,
      crit: Object.keys(attributes),
      ...attributes,
      ...header,
    }),
    payload: encode({ targetArtifact: { digest: 'sha256:1' } }),
  };
  const key = { key: leaf.key, dsaEncoding: 'ieee-p1363' };
  const signature = sign('sha256', Buffer.from(`${signed.protected}.${signed.payload}`), key);
  const x5c = certificatesIn(leaf.chain).map(({ raw }) => raw.toString('base64'));
  const whole = {
    ...signed,
    header: { x5c },
    signature: signature.toString('base64url'),
    ...envelope,
  };
  const wanted = {
    type: 'notation',
    storeType: 'signingAuthority',
    identities: [PROFILE],
    ...signer,
  };
  return notationEnvelope(Buffer.from(JSON.stringify(whole)))
    .signedBy({ trustStore: root.cert, ...wanted })
    .then(
      () => 'verified',
      ({ message }) => message,
    );
}

const STRANGER = 'which is not an identity that may sign';

test.each([
  ['its profile, after the certificate has expired', {}, 'verified'],
  ["its profile's version", { signer: { identities: [`${PROFILE}/AbC123`] } }, 'verified'],
  ['another version', { signer: { identities: [`${PROFILE}/AbC124`] } }, STRANGER],
  ['a profile that starts the same', { signer: { identities: [PROFILE.slice(0, -1)] } }, STRANGER],
  ["anyone, which would be all of AWS's customers", { signer: { identities: ['*'] } }, STRANGER],
  [
    "the authority's own subject",
    { signer: { identities: ['x509.subject: C=US, ST=WA, O=Acme'] } },
    STRANGER,
  ],
  [
    'a store of ordinary authorities',
    { signer: { storeType: 'ca' } },
    'a ca store cannot vouch for',
  ],
  [
    'a time after the certificate',
    { header: { [TIME]: hoursAgo(1) } },
    'with a certificate that expired at',
  ],
  ['no time', { header: { [TIME]: undefined } }, 'no timestamp'],
  ['another plugin', { header: { [PLUGIN]: 'example' } }, 'depends on "example"'],
  [
    'an unknown critical header',
    { header: { crit: ['example.rule'] } },
    'depends on "example.rule"',
  ],
  ['an algorithm that is not the key’s', { header: { alg: 'none' } }, 'was not made by'],
  [
    'another payload',
    { envelope: { payload: encode({ targetArtifact: { digest: 'sha256:2' } }) } },
    'was not made by',
  ],
])('a signature of AWS Signer, with %s', async (_, options, outcome) => {
  expect(await judged(options)).toContain(outcome);
});
