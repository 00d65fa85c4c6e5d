// Loading that is synchronous, as CDK constructors are, and so imports every language up front.
import { meetsConditions } from '../../shared/simulator/conditions.ts';
import { loadFolder } from '../loaders/policy-folder.ts';
import { mistakesOfConditions } from './condition-mistakes.ts';
import { readConfigFile, sourceOf } from './config-file.ts';
import type { Deployment } from './deployment.ts';
import { planWithLanguages, type Source } from './plan.ts';

/** Throws an `InputError` with the file and line of every mistake. */
export function loadDeployment(file: string): Deployment {
  const document = readConfigFile(file);
  return planDeployment(document.value, sourceOf(file, document));
}

/** The same for a config that is in no file. */
export function planDeployment(input: unknown, source: Source): Deployment {
  const languages = { loadFolder, mistakesOfConditions };
  return { ...planWithLanguages(languages, input, source), meetsConditions };
}
