import { describeMistake, mistakesIn } from '../../infra/yaml/mistakes.ts';

/** What loading a config would say of these params, one line for each mistake. */
export function mistakesOfParams(policy, params) {
  return mistakesIn(policy.params, params, ['params']).map(describeMistake).join('\n');
}
