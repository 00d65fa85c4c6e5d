// A GeneratingPolicy becomes a generator of the job that writes wake.

import { reachOf } from '../../../../shared/admission-policies/interception.ts';
import { distinct } from '../../../../shared/json/distinct.ts';
import type { Resource } from '../../../../shared/kubernetes/resource.ts';
import { Namespace } from '../../../../shared/kubernetes/resources.ts';
import { GENERATING_CEL, generating } from '../../../../shared/kyverno/cel/generating/action.ts';
import { keyOf } from '../../../../shared/kyverno/cel/parts/members.ts';
import type { GeneratorPlan } from '../../../../shared/kyverno/generate/job/generator.ts';
import { faultOfTrigger } from '../generate/faults.ts';
import { specOf } from '../policies/spec.ts';
import { type Applied, appliedBy } from './applied-objects.ts';
import { resourcesOf } from './needs.ts';
import { type Problem, refuseAll } from './problems.ts';
import {
  type Checked,
  checkPolicy,
  type Input,
  type ReadPolicy,
  type Source,
  spotOf,
} from './read.ts';
import { type GeneratingSpec, generatingSpec } from './specs.ts';
import { expressionFor } from './templates.ts';

const AFTER_THE_WRITE = 'a job generates objects after the write is stored';
const CHANGING = ['random', 'random.random', 'time.now'];
const NAME_THE_KIND =
  'add its CustomResourceDefinition to the folder, or list it in params.resources';

export function readGenerating(source: Source): ReadPolicy | undefined {
  const { folder, document } = source;
  const spec = specOf(generatingSpec, document, folder);
  if (!spec) return undefined;
  const { matchConstraints, matchConditions, variables, evaluation } = spec;
  const problems: Problem[] = [];
  const inputs = spec.generate.flatMap((entry, at) => inputOf(entry, at, problems));
  const expressions = { matchConditions, variables };
  const checked = checkPolicy(source, {
    matchConstraints,
    expressions,
    inputs,
    dialect: GENERATING_CEL,
  });
  if (refuseAll(folder, document, problems) || !checked) return undefined;

  const applied = inputs.flatMap(({ expression, path }) => {
    const found = appliedBy(expression, variables);
    const message =
      'the kind of what it generates is only known at run time; give apiVersion and kind as literals, or those of resource.Get';
    if (found.some(({ type }) => type === 'unknown')) problems.push({ path, message });
    return found;
  });
  const plan = planOf(source, checked, spec, applied);
  problems.push(...problemsOfPlan(plan), ...problemsOfPrograms(source, checked, inputs, plan));
  if (refuseAll(folder, document, problems)) return undefined;
  const policy = { ...checked.policy, plan, onlyCopies: applied.every((one) => one.source) };
  if (!evaluation.admission) {
    const message =
      'it is off at admission, so it is not deployed; turn that on to have it generate';
    folder[evaluation.generateExisting ? 'refuse' : 'warn'](document, message, {
      path: ['spec', 'evaluation'],
    });
  }
  const generator = evaluation.admission ? ({ language: 'cel', policy } as const) : undefined;
  return { policy, action: generating(policy), members: [], generator };
}

function inputOf(
  { expression, template }: GeneratingSpec['generate'][number],
  at: number,
  problems: Problem[],
): Input[] {
  const name = `generate[${at}]`;
  if (!template)
    return [{ name, expression: expression ?? '', path: ['generate', at, 'expression'] }];
  const path = ['generate', at, 'template', 'value'];
  try {
    return [
      {
        name,
        expression: expressionFor(template.value, template.interpolate === 'cel'),
        path,
        isDerived: true,
      },
    ];
  } catch (error) {
    problems.push({ path, message: (error as Error).message });
    return [];
  }
}

function planOf(
  { folder }: Source,
  { policy, needs }: Checked,
  spec: GeneratingSpec,
  applied: Applied[],
): GeneratorPlan {
  const { synchronize, generateExisting, orphanDownstreamOnPolicyDelete, skipBackgroundRequests } =
    spec.evaluation;
  const { namespace } = policy.origin;
  const reach = reachOf([policy.match ?? {}], {
    type: 'validator',
    resourceOfPlural: folder.resourceOfPlural,
  });
  const triggers = reach.on;
  const resourcesFor = ({ type }: Applied): readonly Resource[] => {
    if (type === 'trigger')
      return triggers.map(({ operations: _, subresource: __, ...resource }) => resource);
    return type === 'unknown' ? [] : resourcesOf(type, folder);
  };
  const places = applied.flatMap((one) =>
    resourcesFor(one).map((resource) => ({ ...one, resource })),
  );
  const sources = places.flatMap(({ resource, source }) =>
    source ? { resource, ...source, namespace: namespace ?? source.namespace } : [],
  );
  const roles = places
    .filter(({ resource }) => resource.kind.endsWith('RoleBinding'))
    .map(({ role }) => role);
  return {
    id: keyOf(policy),
    triggers,
    makes: distinct(
      places.map((one) => ({ resource: one.resource, namespace: namespace ?? one.namespace })),
    ),
    sources: distinct(sources),
    access: [
      ...needs.access,
      ...(reach.namespaceSelector ? [{ resource: Namespace, verbs: ['get' as const] }] : []),
    ],
    boundRoles:
      roles.length > 0 && roles.every((role) => role !== undefined) ? distinct(roles) : undefined,
    namespace,
    synchronize,
    generateExisting,
    // Kyverno keeps a copy when its policy is deleted.
    outlivesRule: orphanDownstreamOnPolicyDelete || sources.length > 0,
    serverSideApply: spec.useServerSideApply,
    followsGenerated: !skipBackgroundRequests,
  };
}

function problemsOfPlan({ triggers, makes, synchronize, namespace }: GeneratorPlan): Problem[] {
  const ofTriggers = triggers.flatMap((trigger) => {
    const { kind, plural, subresource, operations = [] } = trigger;
    if (plural === '*') return 'its triggers must be named; list their resources';
    if (kind === '*') return `the kind of ${plural} is not known; ${NAME_THE_KIND}`;
    if (subresource && subresource !== 'status') return faultOfTrigger(trigger) ?? [];
    const isWrite = (operation: string) => operation === 'CREATE' || operation === 'UPDATE';
    // Beside a write, DELETE is how a synchronized policy has its objects go with their trigger.
    const isIncidental = synchronize || operations.includes('CONNECT');
    return operations.some(isWrite) && (isIncidental || operations.every(isWrite))
      ? []
      : `${AFTER_THE_WRITE}, so only CREATE and UPDATE can be triggers; remove the others`;
  });
  const ofObjects = makes.flatMap(({ resource: { kind, plural, scope } }) => {
    if (kind === '*') return `the kind of ${plural} is not known; ${NAME_THE_KIND}`;
    return namespace && scope === 'Cluster' ? `a namespaced policy cannot generate a ${kind}` : [];
  });
  return [
    ...distinct(ofTriggers).map((message) => ({ path: ['matchConstraints'], message })),
    ...ofObjects.map((message) => ({ path: ['generate'], message })),
  ];
}

function problemsOfPrograms(
  { document }: Source,
  { programs, needs }: Checked,
  inputs: Input[],
  { synchronize }: GeneratorPlan,
): Problem[] {
  const problems = programs.flatMap((program) => {
    const { references, expression } = program;
    const isAboutTheWrite =
      references.reads('oldObject') ||
      references.reads('authorizer') ||
      ['userInfo', 'oldObject'].some((field) => references.reads('request', field));
    const isStray =
      references.reads('generator') && !inputs.some((input) => input.expression === expression);
    const isChanging = references.calls.some(({ name }) => CHANGING.includes(name));
    return [
      isChanging &&
        synchronize &&
        'gives another object each time, which synchronize would write in every pass; turn synchronize off',
      isAboutTheWrite &&
        `${AFTER_THE_WRITE}, and knows neither the requester nor the old object; have a MutatingPolicy put what it needs in an annotation`,
      isStray && 'calls the generator outside generate; move the call there',
    ].flatMap((message) => (message ? { ...spotOf(program, document), message } : []));
  });
  const message = 'the job that generates objects reads no registry; remove image.GetMetadata';
  return needs.readsImages ? [...problems, { path: [], message }] : problems;
}
