import { randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { folderWith } from './files.ts';
import { programPath } from './parts.ts';
import { run } from './processes.ts';
import { startSigstore } from './sigstore.ts';
import { SINCE } from './sigstore-logs.ts';

export const ISSUER = 'https://issuer.example';

/**
 * The real `cosign` and `notation`, with a Sigstore instance on loopback. Each is told of no other
 * service, and has that instance as its proxy, so that nothing can leave the machine.
 */
export async function startSigning() {
  const sigstore = await startSigstore();
  const dir = folderWith({ 'root.json': sigstore.trustedRoot });
  const env = {
    HOME: dir,
    XDG_CONFIG_HOME: dir,
    XDG_CACHE_HOME: dir,
    DOCKER_CONFIG: dir,
    COSIGN_PASSWORD: '',
    HTTP_PROXY: sigstore.url,
    HTTPS_PROXY: sigstore.url,
    NO_PROXY: '127.0.0.1',
    TUF_MIRROR: sigstore.url,
  };
  const attempt = (program, args, more) =>
    run(programPath(program), args.flat(2).filter(Boolean), { cwd: dir, env: { ...env, ...more } });
  async function must(program, args, more) {
    const { code, stderr } = await attempt(program, args, more);
    if (code !== 0) throw new Error(`${program} ${args[0]} failed:\n${stderr}`);
  }
  function saved(content, name = randomUUID()) {
    const file = join(dir, name);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, typeof content === 'string' ? content : JSON.stringify(content));
    return file;
  }

  /** A new one or, given `{ key }` in PEM, that one. */
  async function key(pair) {
    const prefix = join(dir, randomUUID());
    const command = pair ? ['import-key-pair', '--key', saved(pair.key)] : 'generate-key-pair';
    await must('cosign', [command, '--output-key-prefix', prefix]);
    const [file, publicFile] = [`${prefix}.key`, `${prefix}.pub`];
    return { file, publicFile, pem: readFileSync(publicFile, 'utf8') };
  }

  function serviceFlags({ format, identity, logged = Boolean(identity), stamped }) {
    const { url, timestampUrl } = sigstore;
    if (format === 'tag') {
      return [
        ['--use-signing-config=false', '--new-bundle-format=false', `--tlog-upload=${logged}`],
        [`--fulcio-url=${url}`, `--rekor-url=${url}`, `--oidc-issuer=${url}`],
        stamped && `--timestamp-server-url=${timestampUrl}`,
      ];
    }
    const service = (at) => [{ url: at, majorApiVersion: 1, validFor: SINCE, operator: 'test' }];
    const config = {
      mediaType: 'application/vnd.dev.sigstore.signingconfig.v0.2+json',
      caUrls: identity ? service(url) : [],
      rekorTlogUrls: logged ? service(url) : [],
      rekorTlogConfig: logged ? { selector: 'ANY' } : {},
      tsaUrls: stamped ? service(timestampUrl) : [],
      tsaConfig: stamped ? { selector: 'ANY' } : {},
    };
    return [`--signing-config=${saved(config)}`];
  }

  function cosign(command, image, { key, identity, claims, certificate, ...options }) {
    const token = [{ alg: 'RS256' }, { iss: ISSUER, sub: identity, ...claims }, 'unsigned']
      .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
      .join('.');
    const args = [
      ...command,
      ['--yes', '--trusted-root=root.json', '--oidc-disable-ambient-providers'],
      key ? `--key=${key.file}` : `--identity-token=${token}`,
      certificate && `--certificate=${saved(certificate.cert)}`,
      certificate &&
        `--certificate-chain=${saved(certificate.chain.replace(certificate.cert, ''))}`,
      ...serviceFlags({ identity, ...options }),
      options.flags,
      image.byDigest,
    ];
    return must('cosign', args, options.repository && { COSIGN_REPOSITORY: options.repository });
  }

  function notationHome(files) {
    const home = randomUUID();
    for (const [name, content] of Object.entries(files)) saved(content, `${home}/notation/${name}`);
    return { XDG_CONFIG_HOME: join(dir, home) };
  }

  return {
    sigstore,
    key,
    /** With a `key` and perhaps its `certificate`, or keyless as `identity`. `format` is `tag` or `bundle`. */
    sign: (image, options) => cosign(['sign'], image, options),
    attest: (image, { type, predicate, ...options }) =>
      cosign(['attest', `--type=${type}`, `--predicate=${saved(predicate)}`], image, options),
    async cosignAccepts(reference, { publicFile }) {
      const offline = ['--insecure-ignore-tlog', '--trusted-root=root.json'];
      const { code } = await attempt('cosign', [
        'verify',
        `--key=${publicFile}`,
        offline,
        reference,
      ]);
      return code === 0;
    },
    notarize(image, { certificate, stamped, flags }) {
      const own = {
        name: 'own',
        keyPath: saved(certificate.key),
        certPath: saved(certificate.chain),
      };
      const stamp = stamped && [
        `--timestamp-url=${sigstore.timestampUrl}`,
        `--timestamp-root-cert=${saved(sigstore.timestampRoot)}`,
      ];
      const home = notationHome({ 'signingkeys.json': { default: 'own', keys: [own] } });
      return must('notation', ['sign', '--insecure-registry', stamp, flags, image.byDigest], home);
    },
    async notationAccepts(reference, { trustStore, identities, timestampAuthorities }) {
      const policy = {
        name: 'own',
        registryScopes: ['*'],
        signatureVerification: { level: 'strict' },
        trustStores: ['ca:own', ...(timestampAuthorities ? ['tsa:own'] : [])],
        trustedIdentities: identities,
      };
      const home = notationHome({
        'trustpolicy.json': { version: '1.0', trustPolicies: [policy] },
        'truststore/x509/ca/own/root.crt': trustStore,
        'truststore/x509/tsa/own/root.crt': timestampAuthorities ?? '',
      });
      const { code } = await attempt(
        'notation',
        ['verify', '--insecure-registry', reference],
        home,
      );
      return code === 0;
    },
    async close() {
      await sigstore.close();
      if (sigstore.strays.length > 0) throw new Error(`a program asked for ${sigstore.strays}`);
    },
  };
}
