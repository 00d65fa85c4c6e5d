import { createHash, generateKeyPairSync, X509Certificate } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import {
  fulcioHandler,
  initializeCA,
  initializeCTLog,
  initializeTLog,
  rekorHandler,
} from '@sigstore/mock';
import { closeNow, listenOnLoopback } from '../../infra/gateway/loopback.ts';
import { folderWith } from './files.ts';
import { programPath } from './parts.ts';
import { issue } from './pki.ts';
import { run } from './processes.ts';

const SINCE = { start: '2020-01-01T00:00:00Z' };
const newKeys = () => generateKeyPairSync('ec', { namedCurve: 'P-256' });
const sha256 = (data) => createHash('sha256').update(data);
const base64 = (data) => Buffer.from(data).toString('base64');

/**
 * A Sigstore instance on loopback: the CA and the logs of @sigstore/mock, and `openssl ts` for
 * timestamps. As a proxy it lists, in `strays`, any other host that a program tried to reach.
 */
export async function startSigstore() {
  const [logKeys, certificateLogKeys] = [newKeys(), newKeys()];
  const ca = await initializeCA(newKeys(), await initializeCTLog(certificateLogKeys));
  const timestamps = await timestampAuthority();
  const server = createServer(async (request, response) => {
    const body = await buffer(request);
    const answer = await routes[request.url]?.(body, request.headers);
    if (!answer) sigstore.strays.push(request.url);
    const { statusCode = 404, contentType = 'text/plain', response: content } = answer ?? {};
    response.writeHead(statusCode, { 'content-type': contentType }).end(content);
  });
  server.on('connect', (request, socket) => {
    sigstore.strays.push(request.url);
    socket.destroy();
  });
  const url = `http://${await listenOnLoopback(server)}`;
  const rekor = rekorHandler(await initializeTLog(url, logKeys));
  const fulcio = fulcioHandler(ca);
  const routes = {
    [fulcio.path]: (body, { authorization }) =>
      fulcio.fn(withToken(JSON.parse(body), authorization)),
    '/api/v1/signingCert': async (body, { authorization }) => {
      const { content } = JSON.parse(body).publicKey;
      const key = Buffer.from(content, 'base64').toString();
      const publicKey = { content: key.startsWith('-') ? key : content };
      const answer = await fulcio.fn(withToken({ publicKeyRequest: { publicKey } }, authorization));
      const { certificates } = JSON.parse(answer.response).signedCertificateEmbeddedSct.chain;
      return { statusCode: 201, response: certificates.join('') };
    },
    [rekor.path]: (body) => rekor.fn(JSON.stringify(asStored(JSON.parse(body)))),
    '/timestamp': timestamps.answer,
  };

  const logOf = ({ publicKey }) => {
    const der = publicKey.export({ type: 'spki', format: 'der' });
    return {
      baseUrl: url,
      hashAlgorithm: 'SHA2_256',
      publicKey: { rawBytes: base64(der), keyDetails: 'PKIX_ECDSA_P256_SHA_256', validFor: SINCE },
      logId: { keyId: sha256(der).digest('base64') },
    };
  };
  const authorityOf = (...chain) => ({
    uri: url,
    certChain: {
      certificates: chain.map((one) => ({ rawBytes: base64(new X509Certificate(one).raw) })),
    },
    validFor: SINCE,
  });
  const sigstore = {
    url,
    strays: [],
    timestampUrl: `${url}/timestamp`,
    timestampRoot: timestamps.root.cert,
    trustedRoot: JSON.stringify({
      mediaType: 'application/vnd.dev.sigstore.trustedroot+json;version=0.1',
      tlogs: [logOf(logKeys)],
      ctlogs: [logOf(certificateLogKeys)],
      certificateAuthorities: [authorityOf(ca.rootCertificate)],
      timestampAuthorities: [authorityOf(timestamps.signer.cert, timestamps.root.cert)],
    }),
    close: () => closeNow(server),
  };
  return sigstore;
}

function withToken(body, authorization) {
  return JSON.stringify({
    ...body,
    credentials: { oidcIdentityToken: authorization.split(' ')[1] },
  });
}

/** Rekor keeps an envelope's hashes, and the mock would keep what was proposed. */
function asStored(entry) {
  if (entry.kind !== 'dsse') return entry;
  const { envelope, verifiers } = entry.spec.proposedContent;
  const { payload, signatures } = JSON.parse(envelope);
  const hashOf = (data) => ({ algorithm: 'sha256', value: sha256(data).digest('hex') });
  const spec = {
    envelopeHash: hashOf(envelope),
    payloadHash: hashOf(Buffer.from(payload, 'base64')),
    signatures: [{ signature: signatures[0].sig, verifier: verifiers[0] }],
  };
  return { ...entry, spec };
}

async function timestampAuthority() {
  const root = await issue('time root', { rsa: true });
  const signer = await issue('time', { issuer: root, rsa: true, usage: 'timeStamping' });
  const settings = `[tsa]
default_tsa = own
[own]
serial = serial
signer_cert = cert.pem
signer_key = key.pem
certs = root.pem
signer_digest = sha384
default_policy = 1.2.3.4
digests = sha256, sha384, sha512
ess_cert_id_alg = sha256
`;
  const files = { 'cert.pem': signer.cert, 'key.pem': signer.key, 'root.pem': root.cert, settings };
  async function answer(query) {
    const cwd = folderWith({ ...files, serial: '01\n' });
    writeFileSync(join(cwd, 'query'), query);
    const args = ['ts', '-reply', '-config', 'settings', '-queryfile', 'query', '-out', 'reply'];
    await run(programPath('openssl'), args, { cwd });
    const response = readFileSync(join(cwd, 'reply'));
    return { statusCode: 200, contentType: 'application/timestamp-reply', response };
  }
  return { root, signer, answer };
}
