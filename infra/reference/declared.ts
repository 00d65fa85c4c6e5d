import { ruleNameOf } from '../../shared/kubernetes/resource.ts';
import { bindPolicy, type Target } from '../../shared/policy/bind.ts';
import type { Needs } from '../../shared/policy/declaration.ts';
import type { Policy, ScheduledJob } from '../../shared/policy/define.ts';
import { bindJob } from '../../shared/policy/run-job.ts';
import { code } from './markdown.ts';

/** A list of what a function declares for these params: when it runs, and what it may reach. */
export function declaredBy(definition: Policy | ScheduledJob, params: unknown): string {
  return factsOf(definition, params)
    .filter(([, fact]) => fact)
    .map(([topic, fact]) => `- **${topic}:** ${fact}`)
    .join('\n');
}

function factsOf(definition: Policy | ScheduledJob, params: unknown): [string, string][] {
  if (definition.type === 'job') {
    const { everyMinutes, declaration } = bindJob(definition, { params });
    const interval = everyMinutes === 1 ? 'minute' : `${everyMinutes} minutes`;
    const wakes = (declaration.wakeOn ?? []).flatMap(({ on }) => on.map(nameOf));
    return [
      ['Runs', `every ${interval}`],
      ['Woken by', [...new Set(wakes)].join(', ')],
      ...needsOf(declaration),
    ];
  }
  const { targets, failurePolicy, timeoutSeconds, declaration } = bindPolicy(definition, {
    params,
  });
  const verb = definition.type === 'validator' ? 'Judges' : 'Edits';
  return [
    [verb, grouped(targets.map((target) => [target.operations.join(', '), nameOf(target)]))],
    [
      'Defaults',
      `${code(`failurePolicy: ${failurePolicy}`)}, ${code(`timeoutSeconds: ${timeoutSeconds}`)}`,
    ],
    ...needsOf(declaration),
  ];
}

function needsOf({ access = [], aws = [] }: Needs): [string, string][] {
  return [
    ['RBAC', grouped(access.map(({ verbs, resource }) => [verbs.join(', '), nameOf(resource)]))],
    ['IAM', [...new Set(aws.flatMap(({ actions }) => actions))].map(code).join(', ')],
  ];
}

function nameOf(resource: Pick<Target, 'plural' | 'subresource'>): string {
  return resource.plural === '*' ? 'every kind' : code(ruleNameOf(resource));
}

/** `CREATE on pods, jobs; UPDATE on pods/resize` */
function grouped(pairs: [verbs: string, resource: string][]): string {
  return [...new Set(pairs.map(([verbs]) => verbs))]
    .map((verbs) => {
      const resources = pairs.filter(([each]) => each === verbs).map(([, resource]) => resource);
      return `${verbs} on ${[...new Set(resources)].join(', ')}`;
    })
    .join('; ');
}
