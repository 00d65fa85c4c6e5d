import { engineSet, type LoadedInput } from '../../policy/loaded.ts';
import type { GeneratingPolicy } from '../cel/generating/action.ts';
import { celGenerator } from '../cel/generating/generator.ts';
import { allExtensions } from '../modules/all-extensions.ts';
import type { Generator } from './job/generator.ts';
import { generateJob } from './job/job.ts';
import { type GeneratingRule, ruleGenerator } from './rule-generator.ts';

/** A generator as the loader hands it over, in each language that can write one. */
export type LoadedGenerator =
  | ({ readonly language: 'rule' } & GeneratingRule)
  | { readonly language: 'cel'; readonly policy: GeneratingPolicy };

function generatorOf(loaded: LoadedGenerator): Generator {
  if (loaded.language === 'cel') return celGenerator(loaded.policy);
  return ruleGenerator(loaded, allExtensions(loaded));
}

export default ({ data }: LoadedInput) =>
  engineSet([['generate', generateJob((data as LoadedGenerator[]).map(generatorOf))]]);
