import { namespaceLabelsOf, namespaceOf, selects } from '../match/labels.ts';
import type { LoadedPolicy, Rule } from '../model/policy.ts';
import type { Review } from '../model/review.ts';
import type { FailureAction } from '../model/rule-bodies.ts';
import { matchesAny } from '../values/wildcard.ts';

type Stated = Pick<NonNullable<Rule['validate']>, 'failureAction' | 'failureActionOverrides'>;

/** The rule's own settings, or else the policy's. */
export function actionsOf(
  policy: LoadedPolicy,
  { failureAction, failureActionOverrides }: Stated = {},
) {
  const inherited = failureAction ? undefined : policy.failureActionOverrides;
  return {
    usual: failureAction ?? policy.failureAction,
    overrides: failureActionOverrides ?? inherited ?? [],
  };
}

export function actionIn(review: Review, policy: LoadedPolicy, stated?: Stated): FailureAction {
  const { usual, overrides } = actionsOf(policy, stated);
  const override = overrides.find(
    ({ namespaces, namespaceSelector }) =>
      (namespaces ?? namespaceSelector) &&
      (!namespaces || matchesAny(namespaces, namespaceOf(review))) &&
      (!namespaceSelector || selects(namespaceSelector, namespaceLabelsOf(review))),
  );
  return override?.action ?? usual;
}
