import { createHash, generateKeyPairSync, sign } from 'node:crypto';

export const SINCE = { start: '2020-01-01T00:00:00Z' };
export const base64 = (data) => Buffer.from(data).toString('base64');
const sha256 = (data) => createHash('sha256').update(data).digest();

function number(value, bytes) {
  return Buffer.from(value.toString(16).padStart(bytes * 2, '0'), 'hex');
}
const sized = (content, bytes) => Buffer.concat([number(content.length, bytes), content]);

function newLog(baseUrl) {
  const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const der = publicKey.export({ type: 'spki', format: 'der' });
  return {
    id: sha256(der),
    sign: (data) => sign('sha256', Buffer.from(data), privateKey),
    inTrustedRoot: {
      baseUrl,
      hashAlgorithm: 'SHA2_256',
      publicKey: { rawBytes: base64(der), keyDetails: 'PKIX_ECDSA_P256_SHA_256', validFor: SINCE },
      logId: { keyId: base64(sha256(der)) },
    },
  };
}

/** `promise` gives the list of signed certificate timestamps of RFC 6962, with one in it. */
export function certificateLog(url) {
  const log = newLog(url);
  function promise(body, issuerKey) {
    const [time, noExtensions] = [number(Date.now(), 8), number(0, 2)];
    const entry = [
      number(0, 2),
      time,
      number(1, 2),
      sha256(issuerKey),
      sized(body, 3),
      noExtensions,
    ];
    const signature = [Buffer.of(4, 3), sized(log.sign(Buffer.concat(entry)), 2)];
    return sized(
      sized(Buffer.concat([Buffer.of(0), log.id, time, noExtensions, ...signature]), 2),
      2,
    );
  }
  return { ...log, promise };
}

/** `append` answers as Rekor's first version does. Each entry is alone in a tree of its own. */
export function signatureLog(url) {
  const log = newLog(url);
  const { hostname } = new URL(url);
  function append(proposed) {
    const stored = Buffer.from(JSON.stringify(asStored(proposed)));
    const leaf = sha256(Buffer.concat([Buffer.of(0), stored]));
    // The keys are in the order of canonical JSON.
    const entry = {
      body: base64(stored),
      integratedTime: Math.floor(Date.now() / 1000),
      logID: log.id.toString('hex'),
      logIndex: 0,
    };
    const note = `${hostname} - 1\n1\n${base64(leaf)}\n`;
    const seal = base64(Buffer.concat([log.id.subarray(0, 4), log.sign(note)]));
    const verification = {
      signedEntryTimestamp: base64(log.sign(JSON.stringify(entry))),
      inclusionProof: {
        checkpoint: `${note}\n— ${hostname} ${seal}\n`,
        hashes: [],
        logIndex: 0,
        rootHash: leaf.toString('hex'),
        treeSize: 1,
      },
    };
    return { [leaf.toString('hex')]: { ...entry, verification } };
  }
  return { ...log, append };
}

/** Of an envelope, Rekor keeps only hashes and signatures. */
function asStored(entry) {
  if (entry.kind !== 'dsse') return entry;
  const { envelope, verifiers } = entry.spec.proposedContent;
  const { payload, signatures } = JSON.parse(envelope);
  const hashOf = (data) => ({ algorithm: 'sha256', value: sha256(data).toString('hex') });
  const spec = {
    envelopeHash: hashOf(envelope),
    payloadHash: hashOf(Buffer.from(payload, 'base64')),
    signatures: [{ signature: signatures[0].sig, verifier: verifiers[0] }],
  };
  return { ...entry, spec };
}
