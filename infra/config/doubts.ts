// Settings that are valid and cannot have the effect that they seem to ask for. They are warnings,
// since a config that holds one has always loaded.

import { isDnsLabel } from '../../shared/kubernetes/names.ts';
import { type Exemption, matchesAny } from '../../shared/policy/exemptions.ts';
import { namesOf } from '../engines/names.ts';
import type { Mistake } from '../yaml/mistakes.ts';
import type { Path } from '../yaml/read.ts';
import {
  chosenTokenCacheSeconds,
  type Deployment,
  type PlannedFunction,
  policiesOf,
  readsCluster,
} from './deployment.ts';
import { doubtsOfFleet } from './fleet-mistakes.ts';
import { isFromFolder } from './plan-folder.ts';
import { wokenJobsOf } from './wakes.ts';

/** Lambda takes at least two batches from a queue at once, and the schedule needs a call too. */
const CALLS_OF_WOKEN_JOB = 3;

export function doubtsOf(deployment: Deployment): Mistake[] {
  const { config, functions } = deployment;
  const exemptions = (list: readonly Exemption[] = [], ...path: Path) =>
    list.flatMap((one, at) => doubtsOfExemption(deployment, one, [...path, 'exemptions', at]));
  const usesVpc =
    functions.some((planned) => planned.config.inVpc ?? readsCluster(planned)) ||
    deployment.clusters.some(({ installOnDeploy }) => installOnDeploy);
  const usesKinds = policiesOf(deployment).some(({ bound }) => bound.declaration.onWorkloadKinds);
  return [
    ...exemptions(config.exemptions),
    ...Object.entries(config.functions).flatMap(([entry, own]) => [
      ...exemptions(own.exemptions, 'functions', entry),
      ...doubtsOfEntry(deployment, entry),
    ]),
    ...wokenJobsOf(deployment).flatMap(doubtsOfWokenJob),
    ...doubtsOfFleet(deployment),
    ...flagged([], {
      vpc:
        config.vpc && !usesVpc && 'has no effect, since no function reads a cluster or sets inVpc',
      tokenCacheSeconds:
        chosenTokenCacheSeconds(deployment) &&
        deployment.clusters.every(({ auth }) => auth === 'mtls') &&
        'has no effect, since every cluster uses mtls and has no token',
      workloadKinds:
        config.workloadKinds.length > 0 &&
        !usesKinds &&
        'has no effect, since no function is a pod policy',
    }),
  ];
}

function flagged(base: Path, messages: Record<string, unknown>): Mistake[] {
  return Object.entries(messages).flatMap(([key, message]) =>
    typeof message === 'string' ? { path: [...base, key], message } : [],
  );
}

function doubtsOfEntry({ config, functions }: Deployment, entry: string): Mistake[] {
  const { inVpc, ratchet, wake, objectSelector, namespaceSelector } = config.functions[entry] ?? {};
  const policies = functions
    .filter(
      (planned): planned is PlannedFunction & { type: 'webhook' } => planned.type === 'webhook',
    )
    .filter((planned) => planned.entry === entry)
    .map(({ bound }) => bound);
  const targets = policies.flatMap((bound) => bound.targets);
  const validates = policies.some(({ policy }) => policy.type === 'validator');
  const hasWakes = functions.some(
    (planned) =>
      planned.entry === entry && planned.type === 'job' && planned.bound.declaration.wakeOn,
  );
  return flagged(['functions', entry], {
    wake: wake && !hasWakes && 'has no effect, since no job of this entry has `wakeOn`',
    inVpc:
      inVpc &&
      ![config, ...Object.values(config.stacks)].some(({ vpc }) => vpc) &&
      'has no effect without a vpc; add one, or remove this',
    ratchet: ratchet !== undefined && !validates && 'has no effect on a mutator; remove it',
    objectSelector:
      objectSelector &&
      targets.some(({ sends, operations }) => sends || operations.includes('CONNECT')) &&
      "keeps exec, scale, eviction and their like from the policy, because they carry none of the object's labels; use namespaceSelector",
    namespaceSelector:
      namespaceSelector &&
      targets.every(({ scope, kind }) => scope === 'Cluster' && kind !== 'Namespace') &&
      'has no effect, since the policy judges only cluster-wide objects; use objectSelector',
  });
}

function doubtsOfWokenJob({ name, entry, config }: PlannedFunction): Mistake[] {
  return flagged(['functions', entry], {
    reservedConcurrency:
      (config.reservedConcurrency ?? Infinity) < CALLS_OF_WOKEN_JOB &&
      `lets Lambda throttle ${name}, whose passes then wait for a whole timeout; set it to ${CALLS_OF_WOKEN_JOB} or more, or wake to false`,
  });
}

function doubtsOfExemption(deployment: Deployment, exemption: Exemption, path: Path): Mistake[] {
  const names = deployment.clusters.map(({ name }) => name);
  const namesPolicy = (pattern: string) =>
    deployment.functions
      .filter(isFromFolder)
      .filter(({ entry }) => path[0] !== 'functions' || path[1] === entry)
      .some(({ bound }) => matchesAny([pattern], namesOf(bound.declaration.origin)));
  const doubtOf = (key: string, pattern: string) => {
    if (pattern.slice(0, -1).includes('*')) return 'a * stands for something only at the end';
    if (key === 'clusters' && !matchesAny([pattern], names))
      return `the clusters are ${names.join(', ')}`;
    if (key === 'policies' && !namesPolicy(pattern)) return 'no policy of a folder has that name';
    const isName = isDnsLabel(pattern.replace(/\*$/, 'x'));
    return key === 'namespaces' && !isName ? 'no namespace can have that name' : undefined;
  };
  return (['policies', 'clusters', 'namespaces', 'names', 'users', 'groups'] as const).flatMap(
    (key) =>
      (exemption[key] ?? []).flatMap((pattern, at) => {
        const doubt = doubtOf(key, pattern);
        const message = `${JSON.stringify(pattern)} matches nothing; ${doubt}`;
        return doubt ? { path: [...path, key, at], message } : [];
      }),
  );
}
