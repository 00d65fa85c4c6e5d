import { kindOf, type Resource } from '../../../../shared/kubernetes/resource.ts';
import type { GeneratorPlan, Place } from '../../../../shared/kyverno/generate/job/generator.ts';
import type { Generation, Target } from '../../../../shared/kyverno/generate/rule.ts';
import { parseKind } from '../../../../shared/kyverno/match/kinds.ts';
import type { Rule } from '../../../../shared/kyverno/model/policy.ts';
import { followField } from '../../../../shared/policy/field-path.ts';
import type { Folder } from '../../engine.ts';
import { accessOf } from '../policies/access.ts';
import { registryNeedsOf } from '../policies/deploy.ts';
import type { ReadPolicy } from '../policies/read.ts';
import { targetsOf } from '../policies/targets.ts';

const fixed = (text: unknown) =>
  typeof text === 'string' && text !== '' && !text.includes('{{') ? text : undefined;

export function planOf(read: ReadPolicy, rule: Rule, folder: Folder): GeneratorPlan {
  const { policy, celAccess = [] } = read;
  const generation = rule.generate as Generation;
  const targets: readonly Target[] = generation.foreach ?? [generation];
  const placesOf = (target: Target, namespace: string | undefined): Place[] =>
    resourcesOf(target, folder).map((resource) => ({
      resource,
      namespace: policy.namespace ?? fixed(namespace),
    }));
  const roles = targets
    .filter((target) =>
      resourcesOf(target, folder).some(({ kind }) => kind.endsWith('RoleBinding')),
    )
    .map(({ data }) => fixed(followField(data ?? {}, 'roleRef.name').value));
  return {
    id: [policy.kind, policy.namespace, policy.name, rule.name].filter(Boolean).join('/'),
    triggers: targetsOf([rule], folder),
    makes: targets.flatMap((target) => placesOf(target, target.namespace)),
    sources: targets.flatMap((target) => {
      const source = target.clone ?? target.cloneList;
      const places = source ? placesOf(target, source.namespace) : [];
      return places.map((place) => ({ ...place, name: fixed(target.clone?.name) }));
    }),
    access: [...accessOf(policy, folder.params), ...celAccess],
    aws: registryNeedsOf(read, folder).aws,
    boundRoles: roles.every((role) => role !== undefined) ? roles : undefined,
    namespace: policy.namespace,
    synchronize: generation.synchronize ?? false,
    generateExisting: generation.generateExisting ?? policy.generateExisting ?? false,
    outlivesRule:
      generation.orphanDownstreamOnPolicyDelete === true ||
      targets.some(({ clone, cloneList }) => clone ?? cloneList),
    serverSideApply: policy.useServerSideApply,
    followsGenerated: rule.skipBackgroundRequests === false,
  };
}

function resourcesOf(
  { apiVersion = '', kind = '', cloneList }: Target,
  folder: Folder,
): Resource[] {
  const types = cloneList?.kinds.map(parseKind) ?? [kindOf({ apiVersion, kind })];
  return types.flatMap(({ group, version, kind }) =>
    folder.resourcesOfKind({ group, version, kind }),
  );
}
