// Building an artifact costs far more than loading its policy, and a developer calls few of a large
// config's functions between two edits.
import { join } from 'node:path';
import { type BuiltFunction, functionsOf, writeArtifact } from '../artifacts/build.ts';
import { artifactSourceOf, withSpec } from '../artifacts/entry.ts';
import { compileForLambdaWith } from '../compiler/compile.ts';
import { snapshotOf } from '../compiler/snapshot.ts';
import type { Deployment } from '../config/deployment.ts';
import { formsOf } from '../config/forms.ts';

export interface LateFunction extends BuiltFunction {
  /** Writes the artifact, if that is yet to be done. */
  readonly build?: () => Promise<void>;
}

/** One build at a time, so that an earlier deployment's cannot overwrite a later one's. */
let lastBuild: Promise<unknown> = Promise.resolve();

/**
 * As `buildDeployment`, but each artifact is written when it is asked for. It is made from the
 * sources as they are now, so that an edit which fails to load is never served.
 */
export function buildLate(deployment: Deployment, outDir: string): LateFunction[] {
  const sources = new Set(deployment.functions.flatMap(formsOf).map((one) => one.sources));
  const snapshot = snapshotOf([...sources].flat());
  const compiled = new Map<string, string>();
  const builds = new Map<string, () => Promise<void>>();
  const functions = functionsOf(deployment, (lambda) => {
    const dir = join(outDir, lambda.name);
    const source = artifactSourceOf(deployment, lambda);
    const { entry, files } = source;
    async function write() {
      const code = compiled.get(entry) ?? (await compileForLambdaWith(snapshot, entry));
      compiled.set(entry, code);
      writeArtifact(dir, withSpec(code, source), files);
    }
    builds.set(dir, onceInTurn(write));
    return dir;
  });
  return functions.map((one) => ({ ...one, build: builds.get(one.dir) }));
}

/** A build that has failed is tried again by the next call. */
function onceInTurn(write: () => Promise<void>): () => Promise<void> {
  let written: Promise<void> | undefined;
  return () => {
    if (written) return written;
    written = lastBuild.then(write);
    lastBuild = written.catch(() => {
      written = undefined;
    });
    return written;
  };
}
