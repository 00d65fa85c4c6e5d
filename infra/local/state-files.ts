import { renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Deployment } from '../config/deployment.ts';
import { namespaceOf } from '../manifests/prerequisites.ts';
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
  chosen: string,
): void {
  const textsOf = (cluster: string) => {
    const { prerequisites, configurations } = stack.release(cluster);
    // kubectl fails on a file with no objects, so there is always the namespace.
    const objects = prerequisites.length > 0 ? prerequisites : [namespaceOf(deployment.name)];
    return { prerequisites: toYaml(objects), webhooks: toYaml(configurations) };
  };
  const ofChosen = textsOf(chosen);
  for (const { name } of deployment.clusters)
    write(join(stateDir, 'clusters', name), name === chosen ? ofChosen : textsOf(name));
  write(stateDir, ofChosen);
}

function write(dir: string, texts: { prerequisites: string; webhooks: string }): void {
  writeFileSync(join(dir, PREREQUISITES_FILE), texts.prerequisites);
  const partial = join(dir, `${WEBHOOKS_FILE}.new`);
  writeFileSync(partial, texts.webhooks, { mode: 0o600 });
  renameSync(partial, join(dir, WEBHOOKS_FILE));
}
