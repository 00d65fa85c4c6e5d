// From a `match` to the narrowest webhook rules that cover what Gatekeeper would be sent.
import { type Match, matchesKind } from '../../../shared/gatekeeper/match.ts';
import type { GroupVersionKind, Operation, Resource } from '../../../shared/kubernetes/resource.ts';
import {
  Deployment,
  Pod,
  ReplicaSet,
  ReplicationController,
  Service,
  StatefulSet,
} from '../../../shared/kubernetes/resources.ts';
import {
  PodAttach,
  PodBinding,
  PodEviction,
  PodExec,
  PodPortForward,
  PodProxy,
} from '../../../shared/kubernetes/subresources.ts';
import type { Folder } from '../engine.ts';

const SCALE = { group: 'autoscaling', version: 'v1', kind: 'Scale' };
const updated = (resource: Resource, subresource: string): Resource => ({
  ...resource,
  subresource,
  operations: ['UPDATE'],
});

export const POD_DEBUG = updated(Pod, 'ephemeralcontainers');

/** Those of Gatekeeper's own webhook. A constraint matches the kind that a request carries. */
const SUBRESOURCES: readonly Resource[] = [
  POD_DEBUG,
  updated(Pod, 'resize'),
  updated(Service, 'status'),
  ...[Deployment, ReplicaSet, StatefulSet, ReplicationController].map((resource) => ({
    ...updated(resource, 'scale'),
    sends: SCALE,
  })),
  PodBinding,
  PodEviction,
  PodExec,
  PodAttach,
  PodPortForward,
  PodProxy,
];

function kindsIn({ kinds: entries }: Match): { group: string; kind: string }[] {
  const listed = (names?: readonly string[]) =>
    !names?.length || names.includes('*') ? ['*'] : names;
  return (entries?.length ? entries : [{}]).flatMap(({ apiGroups, kinds }) =>
    listed(apiGroups).flatMap((group) => listed(kinds).map((kind) => ({ group, kind }))),
  );
}

/** Without subresources, and without the kinds that only they carry. */
export function resourcesMatching(folder: Folder, match: Match): Resource[] {
  const isOnlyCarried = ({ group, kind }: { group: string; kind: string }) =>
    kind !== PodBinding.sends?.kind &&
    SUBRESOURCES.some(({ sends }) => sends?.kind === kind && ['*', sends.group].includes(group));
  return kindsIn(match)
    .filter((type) => !isOnlyCarried(type))
    .flatMap((type) => servedResourcesOf(folder, { ...type, version: '*' }));
}

/**
 * Lists of groups and kinds multiply into pairs that cannot exist, such as a Pod of `apps`. A custom
 * kind's group has a dot, so no rule or permission is needed for an unknown kind in any other.
 */
export function servedResourcesOf(folder: Folder, type: GroupVersionKind): Resource[] {
  const mayBeCustom = folder.isTrial || type.kind === '*' || /[.*]/.test(type.group);
  return folder.resourcesOfKind(type).filter(({ plural }) => plural !== '*' || mayBeCustom);
}

/** What a constraint is sent. Naming a kind such as PodExecOptions asks for its CONNECT. */
export function targetsMatching(
  folder: Folder,
  match: Match,
  operations: readonly Operation[],
): Resource[] {
  const named = kindsIn(match).map(({ kind }) => kind);
  const isWanted = (target: Resource) => (operation: Operation) =>
    operations.includes(operation) ||
    (operation === 'CONNECT' && named.includes(target.sends?.kind ?? ''));
  const writes = operations.filter((operation) => operation !== 'CONNECT');
  const own = writes.length > 0 ? resourcesMatching(folder, match) : [];
  return inScopeOf(match, [
    ...own.map((resource) => ({ ...resource, operations: writes })),
    ...SUBRESOURCES.filter(
      (one) => matchesKind(match, one.sends ?? one) && one.operations?.some(isWanted(one)),
    ),
  ]);
}

export function inScopeOf({ scope = '*' }: Match, resources: readonly Resource[]): Resource[] {
  if (scope === '*') return [...resources];
  return resources
    .filter((resource) => resource.scope === '*' || resource.scope === scope)
    .map((resource) => ({ ...resource, scope }));
}
