import { ownValue } from '../json/values.ts';
import type { BoundPolicy, Mode, Target } from './bind.ts';
import type { Interception } from './declaration.ts';

export type Filter = Pick<Interception, 'namespaceSelector' | 'objectSelector' | 'matchConditions'>;

interface NamedPolicy {
  readonly name: string;
  readonly bound: BoundPolicy;
  /** From the config. It applies together with the policy's own. */
  readonly filter: Filter;
}

/** A policy as a function holds it, for every cluster. */
export interface DeployedPolicy extends NamedPolicy {
  /** By cluster. */
  readonly modes: Readonly<Record<string, Mode>>;
  /** In place of `bound`, by the clusters that have params of their own. */
  readonly variants?: ReadonlyMap<string, BoundPolicy>;
}

/** A policy as one cluster has it. */
export interface ClusterPolicy extends NamedPolicy {
  readonly mode: Mode;
  /** Why the policy must not run here, if so. */
  readonly withheld?: string;
}

export function inCluster(policy: DeployedPolicy, cluster: string): ClusterPolicy {
  const { name, filter, modes, variants } = policy;
  const bound = variants?.get(cluster) ?? policy.bound;
  return { name, filter, bound, mode: ownValue(modes, cluster) ?? 'off' };
}

export function filtersOf({ bound, filter }: Omit<NamedPolicy, 'name'>): Filter[] {
  return [bound.declaration, filter];
}

/** The targets on which a policy sees whole objects being created. */
export function creationTargets({ bound }: Pick<NamedPolicy, 'bound'>): Target[] {
  return bound.targets.filter(
    ({ subresource, operations }) => !subresource && operations.includes('CREATE'),
  );
}
