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
}

/** A policy as one cluster has it. */
export interface ClusterPolicy extends NamedPolicy {
  readonly mode: Mode;
  /** Why the policy must not run here, if so. */
  readonly withheld?: string;
}

export function inCluster({ modes, ...policy }: DeployedPolicy, cluster: string): ClusterPolicy {
  return { ...policy, mode: ownValue(modes, cluster) ?? 'off' };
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
