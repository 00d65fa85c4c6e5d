// Assign, AssignMetadata, AssignImage and ModifySet differ only in what they do at their location.
import { Unjudgeable } from '../errors/unjudgeable.ts';
import { copyJson, jsonEqual } from '../json/values.ts';
import { kindOf, type Operation } from '../kubernetes/resource.ts';
import { type AppliesTo, appliesTo } from './apply-to.ts';
import { type ImageParts, withImageParts } from './edits/image.ts';
import { editAt, type Step } from './edits/location.ts';
import { type Candidate, type Match, matches, type NamespaceReader } from './match.ts';

export const MUTATED_OPERATIONS = ['CREATE', 'UPDATE'] as const satisfies Operation[];

type SetChange = { readonly merge: readonly unknown[] } | { readonly prune: readonly unknown[] };

export type Change =
  | { readonly value: unknown }
  | { readonly fromMetadata: 'name' | 'namespace' }
  | SetChange
  | { readonly image: ImageParts };

export interface Mutation {
  readonly kind: string;
  readonly name: string;
  /** An AssignMetadata has none, and applies to every kind. */
  readonly applyTo?: readonly (AppliesTo & { readonly operations: readonly Operation[] })[];
  readonly match: Match;
  readonly location: readonly Step[];
  readonly change: Change;
}

/** A generated object has no operation, and gets only the mutations that apply to all. */
export async function concerns(
  { applyTo, match }: Mutation,
  candidate: Candidate,
  operation: Operation | undefined,
  readNamespace: NamespaceReader,
): Promise<boolean> {
  const needed = operation ? [operation] : MUTATED_OPERATIONS;
  const type = kindOf(candidate.object);
  const applies = applyTo?.some(
    (entry) => appliesTo(entry, type) && needed.every((one) => entry.operations.includes(one)),
  );
  return applies !== false && matches(match, candidate, readNamespace);
}

export function applyMutation({ location, change }: Mutation, candidate: Candidate): void {
  editAt(candidate.object, location, (current) => changed(current, change, candidate));
}

function changed(current: unknown, change: Change, { object, namespace }: Candidate): unknown {
  if ('value' in change) return copyJson(change.value);
  if ('fromMetadata' in change) {
    return (change.fromMetadata === 'name' ? object.metadata.name : namespace) ?? '';
  }
  if (!('image' in change)) return changedSet(current, change);
  const image = current ?? '';
  if (typeof image !== 'string') throw new Unjudgeable('its location does not hold a string');
  return withImageParts(image, change.image);
}

function changedSet(current: unknown, change: SetChange): unknown {
  const list = current ?? [];
  if (!Array.isArray(list)) throw new Unjudgeable('its location does not hold a list');
  if ('prune' in change) return current && list.filter((value) => !holds(change.prune, value));
  const merged = [...list];
  for (const value of change.merge) if (!holds(merged, value)) merged.push(copyJson(value));
  return merged;
}

function holds(list: readonly unknown[], value: unknown): boolean {
  return list.some((held) => jsonEqual(held, value));
}
