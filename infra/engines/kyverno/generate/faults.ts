// What a job, which comes after the write and sees only stored objects, cannot do for a rule.
import { stringifyJson } from '../../../../shared/json/codec.ts';
import type { Resource } from '../../../../shared/kubernetes/resource.ts';
import type { GeneratorPlan } from '../../../../shared/kyverno/generate/job/generator.ts';
import type { Generation, Target } from '../../../../shared/kyverno/generate/rule.ts';
import { filtersOf, type LoadedPolicy } from '../../../../shared/kyverno/model/policy.ts';
import type { Path } from '../../../yaml/read.ts';
import { type Fault, faultyExpressions } from '../policies/expressions.ts';

const REQUESTER = /request\.(userInfo|roles|clusterRoles)|\{\{\s*serviceAccountName/;
const CHANGING = /\b(random|time_now|time_now_utc)\(/;

/** Of the last rule of `policy`. The paths are within that. */
export function faultsOfGeneration(policy: LoadedPolicy, generation: Generation): Fault[] {
  const { rules, exceptions, matchConditions } = policy;
  const written = stringifyJson([rules, exceptions, matchConditions ?? []]);
  const namesRequester = [...rules, ...exceptions]
    .flatMap(({ match, exclude }) => [...filtersOf(match), ...filtersOf(exclude)])
    .some(({ subjects, roles, clusterRoles }) =>
      [subjects, roles, clusterRoles].flat().some(Boolean),
    );
  const messages = [
    (namesRequester || REQUESTER.test(written)) &&
      'it depends on who made the request, which the job that generates is not told; have a mutate rule put that in an annotation, and read it from there',
    /\boldObject\b/.test(written) &&
      'it reads oldObject, and the job that generates sees only what is stored; use request.object',
    generation.synchronize &&
      CHANGING.test(written) &&
      'it gives another object each time, which synchronize would write in every pass; set synchronize to false',
  ];
  const { foreach, ...own } = generation;
  const targets = foreach?.map((loop, at) => ({ target: loop, path: ['generate', 'foreach', at] }));
  return [
    ...messages.flatMap((message) => (message ? { path: ['generate'], message } : [])),
    ...(targets ?? [{ target: own, path: ['generate'] }]).flatMap(({ target, path }) =>
      faultsOfTarget(target, path, policy.namespace),
    ),
    ...(foreach && (own.data ?? own.clone ?? own.cloneList)
      ? [{ path: ['generate'], message: 'it has foreach, so move its source there' }]
      : []),
  ];
}

function faultsOfTarget({ data, ...target }: Target, path: Path, own?: string): Fault[] {
  const { apiVersion, kind, name, clone, cloneList } = target;
  const isOutside = [target, clone, cloneList].some(
    (place) => place && place.namespace !== own && !place.namespace?.includes('{{'),
  );
  const messages = [
    own !== undefined &&
      isOutside &&
      `a Policy copies and generates only within its namespace; name ${own}, or make it a ClusterPolicy`,
    [data, clone, cloneList].filter(Boolean).length > 1 && 'keep one of data, clone and cloneList',
    !cloneList && !(apiVersion && kind && name) && 'it needs an apiVersion, a kind and a name',
  ];
  // As a `value`, all of it is the user's own, whatever its keys are called.
  const faults = [...faultyExpressions(target), ...faultyExpressions(data, ['value'])];
  return [
    ...messages.flatMap((message) => (message ? { path, message } : [])),
    ...faults.map(({ path: [first = '', ...rest], message }) => ({
      path: [...path, first === 'value' ? 'data' : first, ...rest],
      message,
    })),
  ];
}

export function faultsOfReads({ namespace: own, access }: GeneratorPlan): Fault[] {
  const outside = own && access.find(({ namespace = own }) => namespace !== own);
  if (!outside) return [];
  const message = `a Policy that generates reads only within its namespace, and not in ${outside.namespace}; make it a ClusterPolicy`;
  return [{ path: [], message }];
}

/** Why the job cannot act on a trigger, or nothing. */
export function faultOfTrigger({ kind, subresource, operations = [] }: Resource) {
  if (kind === '*') return 'its triggers are listed, so name their kinds without wildcards';
  if (subresource && subresource !== 'status') {
    return `${kind}/${subresource} leaves nothing stored for the job that generates; use a job in TypeScript with wakeOn`;
  }
  return operations.includes('DELETE')
    ? 'a deleted trigger leaves nothing for the job that generates; match CREATE and UPDATE alone, or use a job in TypeScript with wakeOn'
    : undefined;
}
