import type { Subject } from 'kubernetes-types/rbac/v1.js';
import { accountNamespace, eksGroup } from '../../shared/cluster/identity.ts';
import type { Permission } from '../../shared/cluster/permissions.ts';
import { distinct } from '../../shared/json/distinct.ts';
import {
  type KubernetesObject,
  ruleNameOf,
  type UnknownObject,
} from '../../shared/kubernetes/resource.ts';
import { type Cluster, type Deployment, modeIn } from '../config/deployment.ts';
import { lambdasOf, ownersActiveIn } from '../config/lambdas.ts';
import { standbyUsesAccounts } from '../config/stacks.ts';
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
    return access.length > 0 ? { name: lambda.name, access: distinct(access) } : [];
  });
}

/** What must be in a cluster before the webhooks: CRDs, then each function's identity and RBAC. */
export function prerequisitesOf(deployment: Deployment, cluster: Cluster): KubernetesObject[] {
  const declared = deployment.functions
    .filter((planned) => modeIn(cluster, planned) !== 'off')
    .flatMap(({ bound }) => bound.declaration.prerequisites ?? []);
  const byIdentity = new Map(declared.map((object) => [identityOf(object), object]));
  const readers = readersOf(deployment, cluster);
  const ways = waysInto(cluster, deployment);
  return [
    ...byIdentity.values(),
    ...(ways.accounts && readers.length > 0 ? [namespaceOf(deployment.name)] : []),
    ...readers.flatMap((reader) => identityAndRoles(deployment.name, ways, reader)),
  ];
}

interface Ways {
  readonly roles: boolean;
  readonly accounts: boolean;
}

/** The same for a cluster's stack and its standby, so that a switch changes no RBAC. */
function waysInto(cluster: Cluster, { config }: Deployment): Ways {
  const standbyCannot = standbyUsesAccounts(cluster, config);
  // The standby's view of the cluster has lost `access.eks`, which the config still has.
  const roles = Boolean((standbyCannot ? config.clusters[cluster.name] : cluster)?.access.eks);
  return { roles, accounts: !roles || standbyCannot };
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
  ways: Ways,
  { name, access }: Reader,
): UnknownObject[] {
  const group = eksGroup(deployment, name);
  const namespace = accountNamespace(deployment);
  const subjects: Subject[] = [
    ...(ways.roles ? [{ apiGroup: RBAC_GROUP, kind: 'Group', name: group }] : []),
    ...(ways.accounts ? [{ kind: 'ServiceAccount', name, namespace }] : []),
  ];
  const roles = [...new Set(access.map((permission) => permission.namespace))].flatMap((within) =>
    roleAndBinding(
      { name: group, namespace: within, labels: ownerLabels(deployment) },
      access.filter((permission) => permission.namespace === within),
      subjects,
    ),
  );
  if (!ways.accounts) return roles;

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
    ...roles,
  ];
}

function roleAndBinding(
  metadata: KubernetesObject['metadata'],
  permissions: readonly Permission[],
  subjects: readonly Subject[],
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
    { apiVersion, kind: `${kind}Binding`, metadata, roleRef, subjects },
  ];
}
