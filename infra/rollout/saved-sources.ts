// The verdicts of a release can be compared with the next one's only by running both. So a rollout
// saves the config and the policies' files, and the next one loads them again.
import { mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve, sep } from 'node:path';
import { stringifyJson } from '../../shared/json/codec.ts';
import { kindOf } from '../../shared/kubernetes/resource.ts';
import { isSecret } from '../../shared/policy/scope.ts';
import type { Deployment } from '../config/deployment.ts';
import { formsOf } from '../config/forms.ts';
import { loadDeployment } from '../config/load.ts';
import { isFromFolder } from '../config/plan-folder.ts';
import { contentsOf } from '../loaders/documents.ts';
import { packagePath } from '../package-root.ts';

export interface SavedSources {
  readonly config: string;
  /** In base64, by their absolute paths. */
  readonly files: Readonly<Record<string, string>>;
}

const OWN_FOLDERS = ['shared', 'functions'].map((folder) => packagePath(folder) + sep);

export function sourcesOf({ functions, config, baseDir }: Deployment, file: string): SavedSources {
  const filesOf = (planned: typeof functions) =>
    [...new Set(planned.flatMap(formsOf).map(({ sources }) => sources))]
      .flat()
      .filter((path) => !OWN_FOLDERS.some((own) => path.startsWith(own)))
      .filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile());
  const certificates = [config, ...Object.values(config.stacks)]
    .flatMap(({ caBundleFile, domain }) =>
      [caBundleFile ?? [], domain?.truststoreFile ?? []].flat(),
    )
    .map((path) => resolve(baseDir, path));
  const inFolders = new Set(filesOf(functions.filter(isFromFolder)));
  inFolders.delete(resolve(file));
  const files = [resolve(file), ...certificates, ...filesOf(functions)].map((path) => {
    const content = inFolders.has(path) ? Buffer.from(withoutSecrets(path)) : readFileSync(path);
    return [path, content.toString('base64')];
  });
  return { config: resolve(file), files: Object.fromEntries(files) };
}

/** A folder may be a whole GitOps directory. */
function withoutSecrets(file: string): string {
  return contentsOf(file)
    .filter((one) => 'object' in one)
    .filter(({ object }) => !isSecret(kindOf(object)))
    .map(({ object }) => stringifyJson(object))
    .join('\n---\n');
}

/** `dir` is to be inside the project, so that the policies find its packages. */
export function loadSaved({ config, files }: SavedSources, dir: string): Deployment {
  // Resolved from the root first, so that no path can lead out of `dir`.
  const placeOf = (path: string) => join(dir, resolve(sep, path).replace(':', ''));
  rmSync(dir, { recursive: true, force: true });
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(placeOf(path)), { recursive: true });
    writeFileSync(placeOf(path), Buffer.from(content, 'base64'));
  }
  return loadDeployment(placeOf(config));
}
