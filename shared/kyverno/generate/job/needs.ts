import type { Permission, Verb } from '../../../cluster/permissions.ts';
import type { Resource } from '../../../kubernetes/resource.ts';
import { ClusterRole, ConfigMap, Role } from '../../../kubernetes/resources.ts';
import type { WakeRule } from '../../../policy/declaration.ts';
import type { GeneratorPlan, Place } from './generator.ts';
import { MAKER_LABEL } from './marks.ts';
import { recordNameOf } from './record.ts';
import { firingOperationsOf } from './triggers.ts';

export function accessOf(plan: GeneratorPlan): Permission[] {
  const { name, namespace } = recordNameOf(plan);
  const keeping: Verb[] = ['get', 'list', plan.serverSideApply ? 'patch' : 'update', 'delete'];
  return [
    { resource: ConfigMap, verbs: ['get', 'patch'], namespace, names: [name] },
    ...plan.triggers.map(({ subresource: _, ...resource }) =>
      permission({ resource, namespace: plan.namespace }, ['get', 'list']),
    ),
    ...plan.makes.map((place) =>
      permission(place, ['create', ...(plan.synchronize ? keeping : [])]),
    ),
    ...plan.makes.flatMap((place) => rightsToGrant(place, plan)),
    ...plan.sources.map((source) =>
      source.name === undefined
        ? permission(source, ['get', 'list'])
        : { ...permission(source, ['get']), names: [source.name] },
    ),
    ...plan.access,
  ];
}

function permission({ resource, namespace }: Place, verbs: readonly Verb[]): Permission {
  return { resource, verbs, namespace: resource.scope === 'Cluster' ? undefined : namespace };
}

/** Kubernetes lets nobody grant what they do not hold, without one of these verbs. */
function rightsToGrant(place: Place, { boundRoles: names }: GeneratorPlan): Permission[] {
  const { group, kind } = place.resource;
  if (group !== Role.group) return [];
  if (!kind.endsWith('Binding')) return [permission(place, ['escalate'])];
  const { namespace } = permission(place, []);
  const roles = kind === 'RoleBinding' ? [Role, ClusterRole] : [ClusterRole];
  return roles.map((resource) => ({ resource, verbs: ['bind'], namespace, names }));
}

export function wakeRulesOf(plan: GeneratorPlan): WakeRule[] {
  const triggers = plan.triggers.map(
    (trigger): WakeRule => ({
      ...within({ resource: trigger, namespace: plan.namespace }),
      ...(!plan.synchronize && { operations: firingOperationsOf(trigger) }),
    }),
  );
  if (!plan.synchronize) return triggers;
  const objectSelector = { matchExpressions: [{ key: MAKER_LABEL, operator: 'Exists' }] };
  return [
    ...triggers,
    ...plan.sources.map((source) => ({ ...within(source), includeExemptNamespaces: true })),
    ...plan.makes.map(
      ({ resource }): WakeRule => ({
        ...within({ resource }),
        operations: ['UPDATE', 'DELETE'],
        objectSelector,
      }),
    ),
  ];
}

function within({ resource: { operations: _, ...resource }, namespace }: Place): WakeRule {
  const on: Resource[] = [resource];
  return namespace === undefined
    ? { on }
    : { on, namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } } };
}
