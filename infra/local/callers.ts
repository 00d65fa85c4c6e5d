import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { commonNameOf } from '../artifacts/entry.ts';
import type { Cluster } from '../config/deployment.ts';
import { issueClientCertificate, type KeyPair } from '../gateway/certificates.ts';
import { writeKeyPair } from '../gateway/serving-identity.ts';
import { TOKEN_FILE, writeAdmissionConfig } from '../manifests/admission-config.ts';
import { newToken } from '../operate/tokens.ts';

/** How one cluster proves itself to the local gateway. */
export interface LocalCaller {
  readonly token: string;
  readonly certificate?: KeyPair;
}

/** Keeps a cluster's credential in `dir`, with the files that its API server needs, if any. */
export async function prepareCaller(
  dir: string,
  cluster: Cluster,
  gateway: { host: string; authority: KeyPair },
): Promise<LocalCaller> {
  const { host, authority } = gateway;
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  const tokenFile = join(dir, TOKEN_FILE);
  // Kept across runs, so that installed webhooks stay good.
  if (!existsSync(tokenFile)) writeFileSync(tokenFile, newToken(), { mode: 0o600 });
  const token = readFileSync(tokenFile, 'utf8').trim();
  if (cluster.auth === 'bearer') writeAdmissionConfig(dir, { host, nodeDir: dir, token });
  if (cluster.auth !== 'mtls') return { token };
  const certificate = writeKeyPair(
    dir,
    'client',
    await issueClientCertificate(authority, commonNameOf(cluster)),
  );
  writeAdmissionConfig(dir, { host, nodeDir: dir });
  return { token, certificate };
}
