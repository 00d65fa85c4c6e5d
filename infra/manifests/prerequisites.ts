import type { Subject } from 'kubernetes-types/rbac/v1.js';
import { accountNamespace, eksGroup } from '../../shared/cluster/identity.ts';
import type { Permission } from '../../shared/cluster/permissions.ts';
import {
  type KubernetesObject,
  ruleNameOf,
  type UnknownObject,
} from '../../shared/kubernetes/resource.ts';
import { type Cluster, type Deployment, modeIn } from '../config/deployment.ts';
import { lambdasOf, ownersActiveIn } from '../config/lambdas.ts';
import { ownerLabels } from './ownership.ts';

const RBAC_GROUP = 'rbac.authorization.k8s.io';

interface Reader {
  readonly name: string;
  readonly access: readonly Permission[];
}

/** The functions that sign in to this cluster, with what their policies that are on there read. */
export function readersOf(deployment: Deployment, cluster: Cluster): Reader[] {
  return lambdasOf(deployment).flatMap((lambda) => {
    const access = ownersActiveIn(cluster, lambda).flatMap(
      ({ bound }) => bound.declaration.access ?? [],
    );
    // Many of a folder's policies ask for the same.
    const distinct = new Map(access.map((one) => [JSON.stringify(one), one]));
    return access.length > 0 ? { name: lambda.name, access: [...distinct.values()] } : [];
  });
}

/** What must be in a cluster before the webhooks: CRDs, then each function's identity and RBAC. */
export function prerequisitesOf(deployment: Deployment, cluster: Cluster): KubernetesObject[] {
  const declared = deployment.functions
    .filter((planned) => modeIn(cluster, planned) !== 'off')
    .flatMap(({ bound }) => bound.declaration.prerequisites ?? []);
  const distinct = new Map(declared.map((object) => [identityOf(object), object]));
  const readers = readersOf(deployment, cluster);
  const needsAccounts = !cluster.access.eks && readers.length > 0;
  return [
    ...distinct.values(),
    ...(needsAccounts ? [namespaceOf(deployment.name)] : []),
    ...readers.flatMap((reader) => identityAndRoles(deployment.name, cluster, reader)),
  ];
}

export function identityOf({ kind, metadata: { namespace, name } }: KubernetesObject): string {
  return `${kind} ${namespace ? `${namespace}/` : ''}${name}`;
}

export function namespaceOf(deployment: string): KubernetesObject {
  return {
    apiVersion: 'v1',
    kind: 'Namespace',
    metadata: { name: accountNamespace(deployment), labels: ownerLabels(deployment) },
  };
}

function identityAndRoles(
  deployment: string,
  cluster: Cluster,
  { name, access }: Reader,
): UnknownObject[] {
  const group = eksGroup(deployment, name);
  const roles = (subject: Subject) =>
    [...new Set(access.map(({ namespace }) => namespace))].flatMap((namespace) =>
      roleAndBinding(
        { name: group, namespace, labels: ownerLabels(deployment) },
        access.filter((permission) => permission.namespace === namespace),
        subject,
      ),
    );
  if (cluster.access.eks) return roles({ apiGroup: RBAC_GROUP, kind: 'Group', name: group });

  const namespace = accountNamespace(deployment);
  const metadata = { name, namespace, labels: ownerLabels(deployment) };
  return [
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata, automountServiceAccountToken: false },
    // This kind of token does not expire. One that did would lock the cluster out on that day.
    {
      apiVersion: 'v1',
      kind: 'Secret',
      type: 'kubernetes.io/service-account-token',
      metadata: { ...metadata, annotations: { 'kubernetes.io/service-account.name': name } },
    },
    ...roles({ kind: 'ServiceAccount', name, namespace }),
  ];
}

function roleAndBinding(
  metadata: KubernetesObject['metadata'],
  permissions: readonly Permission[],
  subject: Subject,
): UnknownObject[] {
  const apiVersion = `${RBAC_GROUP}/v1`;
  const kind = metadata.namespace ? 'Role' : 'ClusterRole';
  const rules = permissions.map(({ resource, verbs, names }) => ({
    apiGroups: [resource.group],
    resources: [ruleNameOf(resource)],
    verbs,
    resourceNames: names,
  }));
  const roleRef = { apiGroup: RBAC_GROUP, kind, name: metadata.name };
  return [
    { apiVersion, kind, metadata, rules },
    { apiVersion, kind: `${kind}Binding`, metadata, roleRef, subjects: [subject] },
  ];
}
