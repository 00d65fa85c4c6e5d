import { type BoundPolicy, bindPolicy } from '../../shared/policy/bind.ts';
import { defineValidator } from '../../shared/policy/define.ts';
import { isSecret } from '../../shared/policy/scope.ts';
import type { WokenJob } from '../../shared/wake/admitted.ts';
import { wakeNameOf } from '../../shared/wake/names.ts';
import type { Mistake } from '../yaml/mistakes.ts';
import { type Deployment, modeIn, type PlannedFunction, type PlannedJob } from './deployment.ts';
import { formsOf } from './forms.ts';

const WRITES = ['CREATE', 'UPDATE', 'DELETE'] as const;

/** Each entry of a job's `wakeOn` as a validator that judges nothing, so that both filter alike. */
export function declaredWakesOf({ bound, config }: PlannedJob): BoundPolicy[] {
  const settings = { exemptNamespaces: bound.exemptNamespaces, sendSecrets: config.sendSecrets };
  const rules = config.wake === false ? [] : (bound.declaration.wakeOn ?? []);
  return rules.map(({ operations = WRITES, ...rule }) =>
    bindPolicy(defineValidator({ ...rule, operations, validate() {} }), settings),
  );
}

/** Those for which something may leave the cluster. */
export function wakesOf(job: PlannedJob): BoundPolicy[] {
  return declaredWakesOf(job).filter(({ targets, sendSecrets }) =>
    targets.some((target) => sendSecrets || !isSecret(target)),
  );
}

export function isWoken(planned: PlannedFunction): boolean {
  return planned.type === 'job' && wakesOf(planned).length > 0;
}

export function wokenJobsOf({ functions }: Pick<Deployment, 'functions'>): PlannedJob[] {
  return functions.filter((planned) => planned.type === 'job').filter(isWoken);
}

/** What the waker's artifact holds of a job. */
export function wakerViewOf({ clusters }: Deployment, job: PlannedJob): WokenJob {
  return {
    name: job.name,
    clusters: clusters.filter((cluster) => modeIn(cluster, job) !== 'off').map(({ name }) => name),
    targets: formsOf(job)
      .flatMap(wakesOf)
      .flatMap(({ targets }) => targets),
    sendSecrets: job.config.sendSecrets ?? false,
  };
}

/** The deployment as `wake: false` on every entry would make it. */
export function withoutWakes(deployment: Deployment): Deployment {
  const asleep = (planned: PlannedFunction): PlannedFunction => ({
    ...planned,
    config: { ...planned.config, wake: false },
    variants:
      planned.variants && new Map([...planned.variants].map(([at, form]) => [at, asleep(form)])),
  });
  const functions = deployment.functions.map((one) => (isWoken(one) ? asleep(one) : one));
  return { ...deployment, functions };
}

export function mistakesOfWakes(functions: readonly PlannedFunction[]): Mistake[] {
  return functions.flatMap((job) => {
    if (job.type !== 'job') return [];
    const wakes = declaredWakesOf(job);
    const name = wakeNameOf(job.name);
    const namesake = isWoken(job) && functions.find((other) => other.name === name);
    const lists = wakes.flatMap(({ targets }) => targets).map(({ operations }) => operations);
    const connects = lists.flat().includes('CONNECT');
    const isMistyped = lists.some(
      (list) => list.length === 0 || list.some((one) => ![...WRITES, 'CONNECT'].includes(one)),
    );
    const messages = [
      namesake &&
        `gives its wake webhook the name ${name}, which a function of ${namesake.entry} has; rename one, or set wake to false`,
      wakes.some(({ targets }) => targets.length === 0) &&
        'has an entry of `wakeOn` with no resource in `on`',
      isMistyped &&
        `has \`operations\` in \`wakeOn\` that are not one or more of ${WRITES.join(', ')}`,
      connects && 'has CONNECT in `wakeOn`, which stores nothing; remove that resource',
    ];
    return messages.flatMap((message) =>
      message ? { path: ['functions', job.entry], message } : [],
    );
  });
}
