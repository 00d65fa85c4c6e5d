import { isRecord, ownValue } from '../json/values.ts';
import { onlyAddsFields } from './additions.ts';
import { GROUPS_OF_SETTINGS } from './stated.ts';

/** One place in a template, in three versions. */
export interface Versions {
  /** What the writers state now. */
  readonly stated: unknown;
  /** What the mutator makes of what they stated before this update. */
  readonly before: unknown;
  /** What it makes of what they state now. */
  readonly now: unknown;
}

/**
 * Removes what a mutator put into a stored template and would not put into the updated one. An
 * update carries those fields along unseen, and they can contradict what it brings.
 */
export function removeStaleDefaults(value: unknown, versions: Versions): void {
  if (Array.isArray(value)) {
    removeFromItems(value, versions);
  } else if (isRecord(value) && isRecord(versions.before)) {
    for (const key of Object.keys(versions.before)) {
      const below = at(versions, key);
      if (isStale(key, ownValue(value, key), below)) delete value[key];
      else removeFromMember(value, key, below);
    }
  }
}

function removeFromMember(holder: Record<string, unknown>, key: string, versions: Versions) {
  const member = ownValue(holder, key);
  removeStaleDefaults(member, versions);
  const isLeftEmpty = isRecord(member) && Object.keys(member).length === 0;
  if (isLeftEmpty && versions.stated === undefined && versions.now === undefined)
    delete holder[key];
}

function isStale(key: string, value: unknown, { stated, before, now }: Versions): boolean {
  // Other mutators may have put their own settings into such a group.
  const isShared = [...GROUPS_OF_SETTINGS, 'labels', 'annotations'].includes(key);
  if (stated !== undefined || isShared || !onlyAddsFields(before, value)) return false;
  return !onlyAddsFields(before, now);
}

function removeFromItems(items: unknown[], versions: Versions) {
  const stated = byName(versions.stated);
  const before = byName(versions.before);
  const now = byName(versions.now);
  for (const [name, item] of byName(items)) {
    if (!stated.has(name)) continue;
    removeStaleDefaults(item, {
      stated: stated.get(name),
      before: before.get(name),
      now: now.get(name),
    });
  }
}

function byName(list: unknown): Map<unknown, unknown> {
  const items = Array.isArray(list) ? list.filter(isRecord) : [];
  return new Map(items.filter(({ name }) => name !== undefined).map((item) => [item.name, item]));
}

function at({ stated, before, now }: Versions, key: string): Versions {
  const memberOf = (value: unknown) => (isRecord(value) ? ownValue(value, key) : undefined);
  return { stated: memberOf(stated), before: memberOf(before), now: memberOf(now) };
}
