// Kyverno applies its mutations in one call, so none runs again for another's edit. Many rely on that:
// a patch that appends a container would append a second one.
import type { LabelSelector } from 'kubernetes-types/meta/v1.js';
import { requirementsOf } from '../../../../shared/kubernetes/label-selector.ts';
import { NAME_LABEL } from '../../../../shared/kubernetes/names.ts';
import { type LoadedPolicy, typeOf } from '../../../../shared/kyverno/model/policy.ts';
import type { Mutation } from '../../../../shared/kyverno/model/rule-bodies.ts';
import { textsIn } from './expressions.ts';
import type { ReadPolicy } from './read.ts';
import { selectorsOf } from './selectors.ts';

const ONE_PATH = /^\{\{[-\w\s."/]+\}\}$/;

/** Mutators that differ in this have separate webhooks, and the API server may call each again. */
export function turnOf({ failurePolicy }: LoadedPolicy, selector?: LabelSelector): string {
  return JSON.stringify([failurePolicy, onLabels(selector)]);
}

/** Where selectors would part the mutators, and a second run could do harm, the function selects. */
export function keptInOneWebhook(all: readonly ReadPolicy[]): readonly ReadPolicy[] {
  const selectors = all.flatMap(({ policy }) =>
    (['mutate', 'verifyImages'] as const)
      .map((type) => policy.rules.filter((rule) => typeOf(rule) === type))
      .filter((rules) => rules.length > 0)
      .map((rules) => onLabels(selectorsOf({ ...policy, rules }).namespaceSelector)),
  );
  const areParted = new Set(selectors.map((terms) => JSON.stringify(terms))).size > 1;
  const isHarmless = all.every(({ policy }) =>
    policy.rules.every(({ mutate }) => !mutate || isRepeatable(mutate)),
  );
  return areParted && !isHarmless
    ? all.map((read) => ({ ...read, mutatesInOneWebhook: true }))
    : all;
}

function onLabels(selector?: LabelSelector) {
  return requirementsOf(selector).filter(({ key }) => key !== NAME_LABEL);
}

/** A merge of constants and copies. A value that is worked out may grow with each run. */
function isRepeatable({ patchesJson6902, patchStrategicMerge, foreach = [] }: Mutation): boolean {
  return (
    !patchesJson6902 &&
    foreach.every(isRepeatable) &&
    textsIn(patchStrategicMerge).every((text) => !text.includes('{{') || ONE_PATH.test(text))
  );
}
