// The API server records who wrote each field before it calls a mutator. So a field without a
// manager is one that admission filled in, now or when the object was last stored.
import type { ManagedFieldsEntry } from 'kubernetes-types/meta/v1.js';
import { isRecord, ownValue } from '../json/values.ts';
import type { KubernetesObject } from '../kubernetes/resource.ts';

type FieldSet = Record<string, unknown>;

/**
 * Maps of separate settings, which manifests and the server's defaults often leave empty. The record
 * spells "it was empty" and "all of it is mine" alike, and for any other map means the second.
 */
export const GROUPS_OF_SETTINGS = ['securityContext', 'capabilities', 'resources', 'metadata'];

/**
 * `kubectl rollout undo` and `kubectl debug --copy-to` write under this name. They send a stored
 * spec back, defaults and all, so what they manage need not be anyone's choice.
 */
export function isNoCopier({ manager, operation }: ManagedFieldsEntry): boolean {
  return manager !== 'kubectl' || operation !== 'Update';
}

/**
 * The part of an object that its writers stated, without what mutators added. It shares values with
 * the object. `undefined` if the object has no `managedFields`, as a manifest in a file has not.
 */
export function statedPart(
  object: KubernetesObject,
  isWriter = (_: ManagedFieldsEntry) => true,
): KubernetesObject | undefined {
  const { apiVersion, kind, metadata } = object;
  const sets = (metadata.managedFields ?? [])
    .filter(isWriter)
    .map(({ fieldsV1 }) => fieldsV1)
    .filter(isRecord);
  if (sets.length === 0) return undefined;
  return { apiVersion, kind, metadata: {}, ...(pick(object, sets, '') as object) };
}

function pick(value: unknown, sets: FieldSet[], key: string): unknown {
  const members = membersOf(sets);
  if (Array.isArray(value)) return pickItems(value, members);
  if (!isRecord(value)) return value;
  if (members.size === 0) return GROUPS_OF_SETTINGS.includes(key) ? {} : value;
  return Object.fromEntries(
    [...members].flatMap(([member, below]) => {
      const name = member.slice('f:'.length);
      const found = ownValue(value, name);
      return found === undefined ? [] : [[name, pick(found, below, name)]];
    }),
  );
}

/** A list that is not keyed by name counts as stated in full. */
function pickItems(items: unknown[], members: Map<string, FieldSet[]>): unknown[] {
  const [first] = members.keys();
  if (!first?.startsWith('k:{"name":')) return items;
  return items.filter(isRecord).flatMap((item) => {
    const below = members.get(`k:${JSON.stringify({ name: item.name })}`);
    return below ? [pick(item, below, '')] : [];
  });
}

/** Each member that a manager names, with what each of them says of it. */
function membersOf(sets: FieldSet[]): Map<string, FieldSet[]> {
  const members = new Map<string, FieldSet[]>();
  for (const [member, below] of sets.flatMap(Object.entries)) {
    if (member === '.' || !isRecord(below)) continue;
    const said = members.get(member) ?? [];
    said.push(below);
    members.set(member, said);
  }
  return members;
}
