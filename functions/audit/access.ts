import type { ResourceName } from '../../shared/cluster/permissions.ts';
import { Namespace, type Permission } from '../../shared/index.ts';
import { distinct } from '../../shared/json/distinct.ts';
import { creationTargets, type DeployedPolicy } from '../../shared/policy/deployed.ts';
import { labelOf, titleOf } from '../../shared/policy/label.ts';
import { isSecret } from '../../shared/policy/scope.ts';

/**
 * The kinds that the job lists. RBAC cannot say "everything but Secrets", so a wildcard that takes
 * in the core group adds nothing: `named` says what it stands for.
 */
export function listedResources(
  policies: readonly Pick<DeployedPolicy, 'bound'>[],
  named: readonly string[] = [],
): ResourceName[] {
  const targeted = policies.flatMap((policy) =>
    creationTargets(policy)
      .filter((target) => policy.bound.sendSecrets || !isSecret(target))
      .filter(({ group, plural }) => group !== '*' && (group !== '' || plural !== '*')),
  );
  const extra = named.map((name) => {
    const [plural = '', ...group] = name.split('.');
    return { group: group.join('.'), plural };
  });
  return distinct([...targeted, ...extra].map(({ group, plural }) => ({ group, plural })));
}

/** To list those kinds, to see a namespace's labels, and to read what the policies read. */
export function accessFor(
  policies: readonly DeployedPolicy[],
  named: readonly string[] | undefined,
): Permission[] {
  return distinct<Permission>([
    { resource: Namespace, verbs: ['get'] },
    ...listedResources(policies, named).map((resource) => ({ resource, verbs: ['list' as const] })),
    ...policies.flatMap(({ bound }) => bound.declaration.access ?? []),
  ]);
}

/** A policy on every kind is judged on only some, unless the config says which. */
export function wildcardWarnings(policies: readonly DeployedPolicy[]): string[] {
  return policies
    .filter((policy) =>
      creationTargets(policy).some(({ group, plural }) => plural === '*' && /^\*?$/.test(group)),
    )
    .map((policy) => titleOf(labelOf(policy)))
    .map(
      (name) =>
        `will judge by ${name} only the kinds that other policies name; list more in its params.resources, or set that to [] to accept this`,
    );
}
