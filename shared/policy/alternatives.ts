import { requirementsOf } from '../kubernetes/label-selector.ts';
import type { BoundPolicy } from './bind.ts';

/** The policy once for each entry of its `anyOf`, with that entry's filters added to its own. */
export function alternativesOf<P extends { readonly bound: BoundPolicy }>(policy: P): P[] {
  const { anyOf, ...common } = policy.bound.declaration;
  if (!anyOf) return [policy];
  return anyOf.map((alternative) => {
    const filters = [common, alternative];
    const declaration = {
      ...common,
      namespaceSelector: {
        matchExpressions: filters.flatMap((one) => requirementsOf(one.namespaceSelector)),
      },
      matchConditions: filters.flatMap((one) => one.matchConditions ?? []),
    };
    return { ...policy, bound: { ...policy.bound, declaration } };
  });
}
