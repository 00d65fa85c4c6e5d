// From Kyverno's attestors to the signers of shared/signatures.
import { createHash, createPublicKey } from 'node:crypto';
import type { Match, Signer } from '../../signatures/demand.ts';
import { PUBLIC_ROOT } from '../../signatures/public-root.ts';
import { RuleError } from '../model/result.ts';
import { hasWildcard } from '../values/wildcard.ts';
import type { Attestor, Certificates, Keyless, Keys, Logs, Verification } from './model.ts';

const PEM = /-----BEGIN ([A-Z ]+)-----([^-]*)-----END \1-----/g;

/** YAML's folded style turns the line breaks of a PEM block into spaces. */
export function pemBlocksIn(text: string): string[] {
  return [...text.matchAll(PEM)].map(
    ([, type, body = '']) =>
      `-----BEGIN ${type}-----\n${body.trim().replace(/\s+/g, '\n')}\n-----END ${type}-----\n`,
  );
}

function pemIn(text: string, field: string): string {
  const pem = pemBlocksIn(text).join('');
  if (!pem) throw new RuleError(`${field} is not PEM`);
  return pem;
}

/** The Secret that holds the key, however that is written. */
export function secretOf({ secret, publicKeys = '', kms = '' }: Keys) {
  const [, namespace, name] = /^k8s:\/\/([^/]+)\/(.+)$/.exec((publicKeys || kms).trim()) ?? [];
  return namespace && name ? { namespace, name } : secret;
}

/** Several keys in one `publicKeys` count as so many entries. A Secret's key must be in there by now. */
export function signersOf(
  { keys, certificates, keyless }: Attestor,
  type: Verification['type'],
): Signer[] {
  if (type === 'Notary') {
    const trustStore = pemIn(`${certificates?.cert ?? ''}${certificates?.certChain ?? ''}`, 'cert');
    return [{ type: 'notation', trustStore, identities: ['*'] }];
  }
  if (certificates) return [certificateSigner(certificates)];
  if (!keys) return [keylessSigner(keyless ?? {})];
  const written = (keys.publicKeys || keys.kms || '').trim();
  const all = written.startsWith('awskms://')
    ? [written]
    : pemBlocksIn(pemIn(written, 'publicKeys'));
  return all.map((key) => ({ type: 'key', key, ...logOf(keys) }));
}

function certificateSigner({ cert, certChain, ...logs }: Certificates): Signer {
  const certificate = cert ? pemIn(cert, 'cert') : undefined;
  if (!certChain) return { type: 'key', key: pemIn(cert ?? '', 'cert'), ...logOf(logs) };
  return { ...issued(logs), certificate, roots: pemIn(certChain, 'certChain') };
}

function keylessSigner(keyless: Keyless): Signer {
  const identity = {
    subject: matchOf(keyless.subject, keyless.subjectRegExp),
    issuer: matchOf(keyless.issuer, keyless.issuerRegExp),
    extensions: keyless.additionalExtensions,
  };
  const roots = keyless.roots === undefined ? undefined : pemIn(keyless.roots, 'roots');
  return { ...issued(keyless), identities: [identity], roots };
}

/** Kyverno's regular expressions may match anywhere in the text. */
function matchOf(text: string | undefined, expression: string | undefined): Match | undefined {
  if (expression !== undefined) return expression && { pattern: `(?s:.*)(?:${expression})(?s:.*)` };
  if (text === undefined || !hasWildcard(text)) return text;
  const escaped = text.replace(/[\\^$.+()[\]{}|]/g, '\\$&');
  return { pattern: escaped.replaceAll('*', '.*').replaceAll('?', '.') };
}

function issued(logs: Logs) {
  const { ignoreSCT, tsaCertChain } = logs.ctlog ?? {};
  return {
    type: 'certificate',
    ...logOf(logs),
    certificateLog: !ignoreSCT,
    timestampAuthorities: tsaCertChain && pemIn(tsaCertChain, 'tsaCertChain'),
  } as const;
}

function logOf({ rekor, ctlog }: Logs) {
  const own = {
    ...(rekor?.pubkey && { tlogs: logsWith(rekor.pubkey, rekor.url) }),
    ...(ctlog?.pubkey && { ctlogs: logsWith(ctlog.pubkey) }),
  };
  const isOwn = Object.keys(own).length > 0;
  return {
    transparencyLog: !rekor?.ignoreTlog,
    trustedRoot: isOwn ? JSON.stringify({ ...(PUBLIC_ROOT as object), ...own }) : undefined,
  };
}

/** As a trusted root lists them. */
function logsWith(keys: string, baseUrl = 'https://rekor.sigstore.dev') {
  return pemBlocksIn(pemIn(keys, 'pubkey')).map((pem) => {
    const der = derOf(pem);
    return {
      baseUrl,
      publicKey: { rawBytes: der.toString('base64'), validFor: { start: '1970-01-01T00:00:00Z' } },
      logId: { keyId: createHash('sha256').update(der).digest('base64') },
    };
  });
}

export function derOf(pem: string): Buffer {
  try {
    return createPublicKey(pem).export({ type: 'spki', format: 'der' });
  } catch {
    throw new RuleError('a key or a certificate cannot be read');
  }
}
