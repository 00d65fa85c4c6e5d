import type { UnknownObject } from '../../../shared/index.ts';
import { GROUP } from './keys.ts';
import { HierarchicalResourceQuota, HierarchyConfiguration, SubnamespaceAnchor } from './kinds.ts';
import type { Params } from './params.ts';

const WRITE = ['create', 'update', 'patch', 'delete', 'deletecollection'];

/** Kubernetes adds `view` to `edit`, and `edit` to `admin`. */
const GRANTS = {
  admin: { resources: [HierarchyConfiguration.plural], verbs: WRITE },
  edit: { resources: [SubnamespaceAnchor.plural, HierarchicalResourceQuota.plural], verbs: WRITE },
  view: { resources: ['*'], verbs: ['get', 'list', 'watch'] },
};

/** Without the param they are installed empty, so that turning it off takes the access away. */
export function aggregatedRoles({ aggregateRoles }: Params): UnknownObject[] {
  return Object.entries(GRANTS).map(([role, grant]) => ({
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'ClusterRole',
    metadata: {
      name: `${GROUP}:aggregate-to-${role}`,
      labels: { [`rbac.authorization.k8s.io/aggregate-to-${role}`]: String(aggregateRoles) },
    },
    ...(aggregateRoles && { rules: [{ apiGroups: [GROUP], ...grant }] }),
  }));
}
