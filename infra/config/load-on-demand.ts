import { isPolicyFolder } from '../loaders/is-folder.ts';
import { recordIn } from '../yaml/mistakes.ts';
import { readConfigFile, sourceOf } from './config-file.ts';
import { type Deployment, hasConditions, policiesOf } from './deployment.ts';
import { formsOf } from './forms.ts';
import { type Languages, planWithLanguages } from './plan.ts';

/**
 * `loadDeployment` for the commands. The engines and CEL are most of the code that a command could
 * import, so each is imported only for a config that uses it.
 */
export async function loadOnDemand(file: string): Promise<Deployment> {
  const document = readConfigFile(file);
  const source = sourceOf(file, document);
  const languages = await languagesOf(document.value, source.baseDir);
  const deployment = planWithLanguages(languages, document.value, source);
  // A policy's own code may declare conditions too, which shows only now.
  if (!policiesOf(deployment).flatMap(formsOf).some(hasConditions)) return deployment;
  const { meetsConditions } = await import('../../shared/simulator/conditions.ts');
  return { ...deployment, meetsConditions };
}

async function languagesOf(input: unknown, baseDir: string): Promise<Languages> {
  const entries = Object.values(recordIn(recordIn(input).functions)).map(recordIn);
  const hasFolder = entries.some(({ use }) => mayBeFolder(use, baseDir));
  const hasCel = entries.some(({ matchConditions }) => matchConditions !== undefined);
  return {
    ...(hasFolder && (await import('../loaders/policy-folder.ts'))),
    ...(hasCel && (await import('./condition-mistakes.ts'))),
  };
}

function mayBeFolder(use: unknown, baseDir: string): boolean {
  try {
    return typeof use === 'string' && isPolicyFolder(use, baseDir);
  } catch {
    // Planning meets the same error, and gives it the entry's line.
    return true;
  }
}
