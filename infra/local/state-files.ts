import { renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Deployment } from '../config/deployment.ts';
import { namespaceOf } from '../manifests/prerequisites.ts';
import type { ClusterRelease } from '../manifests/release.ts';
import { toYaml } from '../yaml/write.ts';
import type { LocalStack } from './local-stack.ts';

/** Scripts wait for this file, so it is written last, and whole. */
export const WEBHOOKS_FILE = 'webhooks.yaml';
export const PREREQUISITES_FILE = 'prerequisites.yaml';

export function clearReadyFile(stateDir: string): void {
  rmSync(join(stateDir, WEBHOOKS_FILE), { force: true });
}

/** Each cluster's manifests go in its own folder, and the chosen cluster's at the top as well. */
export function writeStateFiles(
  stateDir: string,
  deployment: Deployment,
  stack: LocalStack,
  chosen: string | undefined,
): void {
  const write = (dir: string, { prerequisites, configurations }: ClusterRelease) => {
    // kubectl fails on a file with no objects, so there is always the namespace.
    const objects = prerequisites.length > 0 ? prerequisites : [namespaceOf(deployment.name)];
    writeFileSync(join(dir, PREREQUISITES_FILE), toYaml(objects));
    const partial = join(dir, `${WEBHOOKS_FILE}.new`);
    writeFileSync(partial, toYaml(configurations), { mode: 0o600 });
    renameSync(partial, join(dir, WEBHOOKS_FILE));
  };
  for (const { name } of deployment.clusters)
    write(join(stateDir, 'clusters', name), stack.release(name));
  write(stateDir, stack.release(chosen));
}
