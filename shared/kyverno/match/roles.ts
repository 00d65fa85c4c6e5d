// Who the requester is: as a subject, and by the roles that are bound to them.
import { ClusterRoleBinding, RoleBinding } from '../../kubernetes/resources.ts';
import type { UserInfo } from '../../review/request.ts';
import type { Subject } from '../model/policy.ts';
import type { Review } from '../model/review.ts';

type Equal = (written: string, found: string) => boolean;

export function isSubject(
  { kind, name, namespace }: Subject,
  user: UserInfo,
  equal: Equal,
): boolean {
  if (kind === 'Group') return user.groups.some((group) => equal(name, group));
  if (kind === 'User') return equal(name, user.username);
  const account = `system:serviceaccount:${namespace}:${name}`;
  return kind === 'ServiceAccount' && equal(account, user.username);
}

/** A Role is named `namespace:name`. */
export function rolesOf(review: Review, which: 'roles' | 'clusterRoles'): readonly string[] {
  const { supplied, reads } = review;
  const stated = supplied?.roles ?? supplied?.clusterRoles;
  return stated ? (supplied?.[which] ?? []) : reads.get('roles', () => readRoles(review))[which];
}

async function readRoles({ cluster, request }: Review) {
  const lists = await Promise.all([cluster.list(RoleBinding), cluster.list(ClusterRoleBinding)]);
  const held = lists
    .flat()
    .filter(({ subjects, metadata }) =>
      subjects?.some((subject) =>
        isSubject({ namespace: metadata.namespace, ...subject }, request.userInfo, Object.is),
      ),
    );
  const named = (kind: string, name: (binding: (typeof held)[number]) => string) =>
    [...new Set(held.filter(({ roleRef }) => roleRef.kind === kind).map(name))].sort();
  return {
    roles: named('Role', ({ metadata, roleRef }) => `${metadata.namespace}:${roleRef.name}`),
    clusterRoles: named('ClusterRole', ({ roleRef }) => roleRef.name),
  };
}
