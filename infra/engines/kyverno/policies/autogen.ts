import { type Filter, filtersOf, type Rule } from '../../../../shared/kyverno/model/policy.ts';
import type { Mutation } from '../../../../shared/kyverno/model/rule-bodies.ts';
import { isPod } from '../../../../shared/kyverno/rules/autogen.ts';

const ANNOTATION = 'pod-policies.kyverno.io/autogen-controllers';
const CONTROLLERS = [
  'DaemonSet',
  'Deployment',
  'Job',
  'StatefulSet',
  'ReplicaSet',
  'ReplicationController',
  'CronJob',
];

/** The kinds that a policy's Pod rules extend to. One rule that cannot be extended holds back all. */
export function controllersFor(
  rules: readonly Rule[],
  annotations: Record<string, string> = {},
): string[] {
  const filters = rules.flatMap(({ match, exclude }) => [
    ...filtersOf(match),
    ...filtersOf(exclude),
  ]);
  const isPossible =
    filters.some(({ resources }) => resources?.kinds?.some(isPod)) &&
    filters.every(holdsForWorkloads) &&
    !rules.some(({ generate, mutate }) => generate || (mutate && hasJsonPatch(mutate)));
  const asked = String(annotations[ANNOTATION] ?? 'all');
  if (!isPossible || asked === 'none') return [];
  return asked === 'all'
    ? CONTROLLERS
    : asked
        .split(',')
        .map((kind) => kind.trim())
        .filter((kind) => kind && !isPod(kind));
}

function holdsForWorkloads({ resources = {} }: Filter): boolean {
  const { name, names = [], selector, annotations, kinds = [] } = resources;
  return (
    !name &&
    names.length === 0 &&
    !selector &&
    !annotations &&
    !(kinds.length > 1 && kinds.some(isPod))
  );
}

function hasJsonPatch({ patchesJson6902, foreach = [] }: Mutation): boolean {
  return !!patchesJson6902 || foreach.some(hasJsonPatch);
}
