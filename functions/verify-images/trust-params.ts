// Keys and certificates in the config. Each is checked at synth, where a mistake has a line.
import { createPublicKey } from 'node:crypto';
import { describeError } from '../../shared/errors/describe.ts';
import { textOrFile } from '../../shared/index.ts';
import { certificatesIn, pemBlocksIn } from '../../shared/signatures/certificates.ts';
import { kmsKeyIn } from '../../shared/signatures/keys.ts';
import { trustIn } from '../../shared/signatures/trusted-root.ts';

const KEY_TYPES = ['ec', 'rsa', 'ed25519'];
/** What is read here ends up in the function's code, and in the stack's assets. */
const PRIVATE = 'holds a private key; give only the public one';

function attempt<T>(parse: () => T): T | undefined {
  try {
    return parse();
  } catch {
    return undefined;
  }
}

export const publicKey = textOrFile((text) => {
  if (kmsKeyIn(text)) return undefined;
  if (text.includes('PRIVATE KEY')) return PRIVATE;
  if (pemBlocksIn(text).length > 1) return 'holds several keys; list each by itself';
  const type = attempt(() => createPublicKey(text).asymmetricKeyType);
  return KEY_TYPES.includes(`${type}`)
    ? undefined
    : 'must be an ECDSA, RSA or Ed25519 public key in PEM, a file with one, or awskms:///<ARN, ID or alias>';
});

export const certificates = textOrFile((text) => {
  if (text.includes('PRIVATE KEY')) return PRIVATE;
  const count = attempt(() => certificatesIn(text).length);
  return count ? undefined : 'must be certificates in PEM, or a file with them';
});

export const trustedRoot = textOrFile((text) => {
  try {
    trustIn(text);
    return undefined;
  } catch (error) {
    // The parser's own words would quote the file.
    const why = error instanceof SyntaxError ? 'it is not JSON' : describeError(error);
    return `must be a Sigstore trusted_root.json, but ${why}`;
  }
});
