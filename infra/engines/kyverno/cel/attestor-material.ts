// Keys, certificates and roots are tried at load, so that a mistake in one denies no image later.
import { createHash, createPublicKey } from 'node:crypto';
import { certificatesIn } from '../../../../shared/signatures/certificates.ts';
import { matchesWhole } from '../../../../shared/signatures/identity.ts';
import { kmsKeyIn } from '../../../../shared/signatures/keys.ts';
import { PUBLIC_ROOT } from '../../../../shared/signatures/public-root.ts';
import { trustIn } from '../../../../shared/signatures/trusted-root.ts';

const giving = (parse: (text: string) => unknown) => (text: string) => {
  try {
    return parse(text) !== undefined;
  } catch {
    return false;
  }
};

export const isUsable = {
  certificates: giving((pem) => certificatesIn(pem)[0]),
  // A private key would parse too, and must not get into an artifact.
  publicKey: giving((pem) => (pem.includes('PRIVATE KEY') ? undefined : createPublicKey(pem))),
  kmsKey: giving(kmsKeyIn),
  pattern: giving((pattern) => matchesWhole({ pattern }, '')),
  trustedRoot: giving(trustIn),
};

/** The public instance's trusted root with other logs, or `undefined` if none is given. */
export function rootWithLogs(keys: {
  rekorPubKey?: string;
  ctLogPubKey?: string;
}): string | undefined {
  const { rekorPubKey, ctLogPubKey } = keys;
  if (!rekorPubKey && !ctLogPubKey) return undefined;
  return JSON.stringify({
    ...(PUBLIC_ROOT as object),
    ...(rekorPubKey && { tlogs: [logOf(rekorPubKey)] }),
    ...(ctLogPubKey && { ctlogs: [logOf(ctLogPubKey)] }),
  });
}

function logOf(pem: string) {
  const der = createPublicKey(pem).export({ type: 'spki', format: 'der' });
  return {
    hashAlgorithm: 'SHA2_256',
    publicKey: { rawBytes: der.toString('base64'), validFor: { start: new Date(0).toISOString() } },
    logId: { keyId: createHash('sha256').update(der).digest('base64') },
  };
}
