import { createPublicKey, X509Certificate } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { closeNow, listenOnLoopback } from '../../infra/gateway/loopback.ts';
import { descend, readDer } from '../../shared/signatures/der.ts';
import { folderWith } from './files.ts';
import { programPath } from './parts.ts';
import { issue } from './pki.ts';
import { run } from './processes.ts';
import { base64, certificateLog, SINCE, signatureLog } from './sigstore-logs.ts';

const json = (status, value) => [status, 'application/json', JSON.stringify(value)];
const SPKI = { type: 'spki', format: 'der' };

/**
 * A Sigstore instance on loopback: a CA and two logs that speak enough of Fulcio's and Rekor's APIs
 * for cosign, and `openssl ts` for timestamps. As a proxy it lists, in `strays`, any other host that
 * a program tried to reach.
 */
export async function startSigstore() {
  const server = createServer(async (request, response) => {
    const answer = await routes[request.url]?.(await buffer(request), request.headers);
    if (!answer) sigstore.strays.push(request.url);
    const [status, type, content, headers] = answer ?? json(404, {});
    response.writeHead(status, { 'content-type': type, ...headers }).end(content);
  });
  server.on('connect', (request, socket) => {
    sigstore.strays.push(request.url);
    socket.destroy();
  });
  const url = `http://${await listenOnLoopback(server)}`;
  const [rekor, certificates] = [signatureLog(url), certificateLog(url)];
  const [ca, timestamps] = await Promise.all([issue('fulcio'), timestampAuthority()]);
  const routes = {
    '/api/v1/signingCert': async (body, { authorization }) => {
      const key = Buffer.from(JSON.parse(body).publicKey.content, 'base64');
      const chain = await certify(key, authorization, { ca, certificates });
      return [201, 'application/pem-certificate-chain', chain.join('')];
    },
    '/api/v2/signingCert': async (body, { authorization }) => {
      const key = JSON.parse(body).publicKeyRequest.publicKey.content;
      const chain = await certify(key, authorization, { ca, certificates });
      return json(200, { signedCertificateEmbeddedSct: { chain: { certificates: chain } } });
    },
    '/api/v1/log/entries': (body) => {
      const entries = rekor.append(JSON.parse(body));
      return [...json(201, entries), { etag: Object.keys(entries)[0] }];
    },
    '/timestamp': timestamps.answer,
  };

  const authorityOf = (...chain) => ({
    uri: url,
    certChain: {
      certificates: chain.map(({ cert }) => ({ rawBytes: base64(new X509Certificate(cert).raw) })),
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
      tlogs: [rekor.inTrustedRoot],
      ctlogs: [certificates.inTrustedRoot],
      certificateAuthorities: [authorityOf(ca)],
      timestampAuthorities: [authorityOf(timestamps.signer, timestamps.root)],
    }),
    close: () => closeNow(server),
  };
  return sigstore;
}

/** It believes any token. The claim `hours` is the certificate's span around the present. */
async function certify(key, authorization, { ca, certificates }) {
  const claims = JSON.parse(Buffer.from(authorization.split('.')[1], 'base64url'));
  const { iss, sub, ref = '', hours = [-0.01, 0.2] } = claims;
  const short = (tag, content) => Buffer.concat([Buffer.of(tag, content.length), content]);
  const fulcio = (arc, text) => [
    `1.3.6.1.4.1.57264.1.${arc}`,
    false,
    short(0x0c, Buffer.from(text)),
  ];
  const options = {
    issuer: ca,
    uri: sub,
    hours,
    now: Date.now(),
    serialNumber: '01',
    publicKey: createPublicKey(String(key).startsWith('-') ? key : { key, ...SPKI }).export(SPKI),
    extensions: [fulcio(8, iss), fulcio(14, ref)],
  };
  const draft = new X509Certificate((await issue('', options)).cert);
  const issuerKey = createPublicKey(ca.cert).export(SPKI);
  const promises = certificates.promise(descend(readDer(draft.raw), 0).bytes, issuerKey);
  options.extensions.push(['1.3.6.1.4.1.11129.2.4.2', false, short(0x04, promises)]);
  return [(await issue('', options)).cert, ca.cert];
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
    return [200, 'application/timestamp-reply', readFileSync(join(cwd, 'reply'))];
  }
  return { root, signer, answer };
}
