import type { Target } from '../../shared/policy/bind.ts';
import type { FailurePolicy } from '../../shared/policy/declaration.ts';
import type { PlannedPolicy } from '../config/deployment.ts';
import type { RequestFilter } from './rules.ts';

/** One webhook of a cluster, and the policies that it calls for. */
export interface PlannedWebhook {
  readonly lambda: string;
  readonly policies: readonly PlannedPolicy[];
  readonly failurePolicy: FailurePolicy;
  /** Only a mutator has one. */
  readonly reinvocationPolicy?: 'Never' | 'IfNeeded';
  readonly filter: RequestFilter;
}

export function targetsOf({ policies }: PlannedWebhook): Target[] {
  return policies.flatMap(({ bound }) => bound.targets);
}

/** The API server converts an object to one version for each webhook. */
export function isOtherVersion(left: Target, right: Target): boolean {
  const overlap = (key: 'group' | 'plural') =>
    left[key] === right[key] || [left[key], right[key]].includes('*');
  return overlap('group') && overlap('plural') && left.version !== right.version;
}
