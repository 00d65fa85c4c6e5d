import type { ContextEntry } from '../../../../shared/kyverno/model/context-entry.ts';
import type { Rule } from '../../../../shared/kyverno/model/policy.ts';
import type { Path } from '../../../yaml/read.ts';

interface Holder {
  readonly context?: readonly ContextEntry[];
  readonly foreach?: readonly Holder[];
}

/** Every context entry of a rule, those of its loops too, and where in the rule it is. */
export function entriesOf(rule: Rule): { entry: ContextEntry; path: Path }[] {
  const within = (
    { context = [], foreach = [] }: Holder,
    path: Path,
  ): ReturnType<typeof entriesOf> => [
    ...context.map((entry, at) => ({ entry, path: [...path, 'context', at] })),
    ...foreach.flatMap((loop, at) => within(loop, [...path, 'foreach', at])),
  ];
  const bodies = (['validate', 'mutate', 'generate'] as const).flatMap((type) =>
    within((rule[type] ?? {}) as Holder, [type]),
  );
  return [...within(rule, []), ...bodies];
}
