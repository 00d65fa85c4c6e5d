// Walks a mutator's `location`, making what is missing on the way, unless a path test forbids it.
import { Unjudgeable } from '../../errors/unjudgeable.ts';
import { isRecord, ownValue } from '../../json/values.ts';

/** `containers[name: web]` is two steps: a field, then an entry. */
export type Step = FieldStep | EntryStep;

interface Tested {
  /** From a path test: whether what the step leads to must exist, or must not. */
  readonly exists?: boolean;
}

export interface FieldStep extends Tested {
  readonly field: string;
}

export interface EntryStep extends Tested {
  readonly key: string;
  /** Without one, the step leads to every entry. */
  readonly value?: string | number;
}

/** From the value at a location, if there is one, to its replacement. `undefined` changes nothing. */
export type Edit = (current: unknown) => unknown;

/**
 * Edits `node` in place, and returns it if anything was written. What is missing is attached only
 * then, so a test that fails further down leaves no empty parents behind.
 */
export function editAt(node: unknown, steps: readonly Step[], edit: Edit): unknown {
  const [step, ...rest] = steps;
  if (!step) return edit(node);
  const descend: Edit = (child) => editAt(child, rest, edit);
  return 'field' in step
    ? editField(node ?? {}, step, descend)
    : editEntries(node ?? [], step, descend);
}

function editField(node: unknown, { field, exists }: FieldStep, descend: Edit): unknown {
  if (!isRecord(node)) throw new Unjudgeable(`its location expects an object around "${field}"`);
  const current = ownValue(node, field) ?? undefined;
  if (exists === (current === undefined)) return undefined;
  const value = descend(current);
  if (value === undefined) return undefined;
  // Assigning to a new `__proto__` would set the prototype.
  if (Object.hasOwn(node, field)) node[field] = value;
  else Object.defineProperty(node, field, { value, ...ORDINARY });
  return node;
}

const ORDINARY = { writable: true, enumerable: true, configurable: true };

function editEntries(node: unknown, { key, value, exists }: EntryStep, descend: Edit): unknown {
  if (!Array.isArray(node)) throw new Unjudgeable(`its location expects a list at [${key}: …]`);
  const isWanted = (entry: unknown) =>
    value === undefined || (isRecord(entry) && ownValue(entry, key) === value);
  const places = node.flatMap((entry, at) => (isWanted(entry) ? [at] : []));
  if (exists === (places.length === 0)) return undefined;
  if (places.length === 0 && value !== undefined) places.push(node.length);
  let written = false;
  for (const at of places) {
    const entry = descend(at < node.length ? node[at] : { [key]: value });
    if (entry === undefined) continue;
    node[at] = entry;
    written = true;
  }
  return written ? node : undefined;
}
