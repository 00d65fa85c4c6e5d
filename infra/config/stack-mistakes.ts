import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { type Mistake, recordIn } from '../yaml/mistakes.ts';
import type { Path } from '../yaml/read.ts';

/** What is wrong in an unchecked config's clusters, domain and files, beyond what its schema says. */
export function mistakesOfStack(raw: Record<string, unknown>, baseDir: string): Mistake[] {
  const ofFiles = ({ caBundleFile, domain }: Record<string, unknown>, ...path: Path) => [
    ...mistakesOfPemFile(caBundleFile, [...path, 'caBundleFile'], baseDir),
    ...mistakesOfPemFile(
      recordIn(domain).truststoreFile,
      [...path, 'domain', 'truststoreFile'],
      baseDir,
    ),
  ];
  return [
    ...mistakesOfClusters(raw),
    ...duplicateInstallers(raw),
    ...ofFiles(raw),
    ...Object.entries(recordIn(raw.stacks)).flatMap(([key, own]) =>
      ofFiles(recordIn(own), 'stacks', key),
    ),
  ];
}

function hasTruststore(raw: Record<string, unknown>, stack: unknown): boolean {
  const { domain } = recordIn(recordIn(raw.stacks)[String(stack)]);
  return Boolean(recordIn(domain ?? (stack === raw.name && raw.domain)).truststoreFile);
}

function mistakesOfClusters(raw: Record<string, unknown>): Mistake[] {
  const found: Mistake[] = [];
  for (const [name, value] of Object.entries(recordIn(raw.clusters))) {
    const cluster = recordIn(value);
    const flag = (message: string, ...keys: string[]) =>
      found.push({ path: ['clusters', name, ...keys], message });
    const stacks = [cluster.stack ?? raw.name, cluster.standby ?? []].flat();
    for (const stack of stacks.filter((one) => cluster.auth === 'mtls' && !hasTruststore(raw, one)))
      flag(
        `mtls needs a domain with a truststoreFile${stack === raw.name ? '' : ` in stacks.${stack}`}`,
        'auth',
      );
    if (cluster.commonName && cluster.auth !== 'mtls')
      flag('applies only to auth: mtls', 'commonName');
    if (cluster.installOnDeploy === true && !recordIn(cluster.access).eks) {
      flag('needs access.eks, the one way in that the stack can grant itself', 'installOnDeploy');
    }
  }
  return found;
}

/** Two entries may name one EKS cluster, as in a rename, but it can be installed as only one. */
function duplicateInstallers(raw: Record<string, unknown>): Mistake[] {
  const firstEntryOf = new Map<string, string>();
  return Object.entries(recordIn(raw.clusters)).flatMap(([name, value]) => {
    const { installOnDeploy, access, stack = raw.name } = recordIn(value);
    const { eks } = recordIn(access);
    if (installOnDeploy !== true || typeof eks !== 'string') return [];
    // Clusters of other accounts and regions may have the same name.
    const eksName = `${stack} ${eks.replace(/^arn:.*:cluster\//, '')}`;
    const first = firstEntryOf.get(eksName) ?? name;
    firstEntryOf.set(eksName, first);
    if (first === name) return [];
    return {
      path: ['clusters', name, 'installOnDeploy'],
      message: `${first} already installs this EKS cluster; keep the key on one entry (in a rename, the new one)`,
    };
  });
}

/** The API server accepts any text as a caBundle, and then fails every call. */
function mistakesOfPemFile(file: unknown, path: Path, baseDir: string): Mistake[] {
  if (typeof file !== 'string') return [];
  try {
    const pem = readFileSync(resolve(baseDir, file), 'utf8');
    new X509Certificate(pem);
    return pem.includes('PRIVATE KEY') ? [{ path, message: 'holds a private key; remove it' }] : [];
  } catch (error) {
    return [{ path, message: `must be a file of PEM certificates (${(error as Error).message})` }];
  }
}
