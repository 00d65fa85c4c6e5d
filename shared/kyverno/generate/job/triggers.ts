// Which stored triggers a rule applies to. The times come from the objects, so a scheduled pass
// finds the same ones as a woken one.
import type { KubernetesObject, Resource } from '../../../kubernetes/resource.ts';
import type { GeneratorPlan } from './generator.ts';
import type { RuleRecord } from './record.ts';

type Firing = 'CREATE' | 'UPDATE';

export interface Trigger {
  readonly object: KubernetesObject;
  readonly resource: Resource;
  /** A wake named it. Its times alone miss an update that only removes a field. */
  readonly wokenBy: readonly string[];
}

export interface Due {
  /** What the rule is told has happened. */
  readonly operation: Firing;
  readonly writtenAt: number;
  /** Any later pass can tell from the trigger alone that the rule applies to it. */
  readonly evident: boolean;
}

export function firingOperationsOf({ operations, subresource }: Resource): Firing[] {
  const possible: Firing[] = subresource ? ['UPDATE'] : ['CREATE', 'UPDATE'];
  return possible.filter((operation) => operations?.includes(operation) ?? true);
}

/** `hasObjects` says that something which was made for the trigger is still there. */
export function dueOf(
  trigger: Trigger,
  plan: GeneratorPlan,
  record: RuleRecord,
  hasObjects: boolean,
): Due | undefined {
  const uid = trigger.object.metadata.uid ?? '';
  const fires = firingOperationsOf(trigger.resource);
  const times = timesOf(trigger);
  const writtenAt = Math.max(...fires.map((operation) => times[operation]));
  if (!plan.synchronize && record.done.get(uid) === writtenAt) return undefined;
  const coversOld = plan.synchronize ? plan.generateExisting : record.owesExisting;
  const evident = coversOld || writtenAt > record.upTo;
  // Times are whole seconds. And a CREATE is also admitted for a name that is taken.
  const isWoken = fires
    .filter((operation) => trigger.wokenBy.includes(operation))
    .some((operation) => operation === 'UPDATE' || times.CREATE >= record.upTo);
  const isOwed = record.owed.has(uid);
  if (!evident && !isWoken && !isOwed && !hasObjects) return undefined;
  const isNew = coversOld || times.CREATE >= (isOwed ? record.since : record.upTo);
  const operation = fires.at(isNew && !record.done.has(uid) ? 0 : -1) ?? 'CREATE';
  return { operation, writtenAt, evident: evident && plan.synchronize };
}

/** Of the creation, and of the last update, which is 0 if there was none. */
function timesOf({ object: { metadata }, resource }: Trigger): Record<Firing, number> {
  const created = Date.parse(metadata.creationTimestamp ?? '');
  const updates = (metadata.managedFields ?? [])
    .filter(({ subresource }) => subresource === resource.subresource)
    .map(({ time }) => Date.parse(time ?? ''))
    .filter((time) => time > created);
  return { CREATE: created, UPDATE: Math.max(0, ...updates) };
}
