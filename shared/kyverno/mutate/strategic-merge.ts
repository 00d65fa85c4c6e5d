// Lays an overlay over a value. Nothing is edited: what changes is copied, and the rest is shared.
import { isRecord, jsonEqual, ownValue } from '../../json/values.ts';
import { fieldSchema, itemSchema, type MergeSchema } from '../../merge/schema.ts';
import type { Fields } from '../model/result.ts';
import type { MapOverlay, Overlay } from './overlay.ts';

/** A condition does not hold. It rules out the nearest element of a list, or else the whole patch. */
const UNMET = Symbol('unmet');
/** A global one, which some element of its list must meet. */
const GLOBAL_UNMET = Symbol('global unmet');

const isUnmet = (result: unknown) => result === UNMET || result === GLOBAL_UNMET;

export function mergeOverlay(object: Fields, overlay: Overlay, schema: MergeSchema): Fields {
  const merged = merge(object, overlay, schema);
  return isRecord(merged) ? merged : object;
}

/** `undefined` is a value that is absent, before or after. */
function merge(value: unknown, overlay: Overlay, schema: MergeSchema | undefined): unknown {
  if (overlay.type === 'value') return overlay.written ?? undefined;
  const merged =
    overlay.type === 'map'
      ? mergeMap(value, overlay, schema)
      : mergeList(Array.isArray(value) ? value : undefined, overlay.items, schema);
  return overlay.onlyAsks && !isUnmet(merged) ? value : merged;
}

function mergeMap(value: unknown, overlay: MapOverlay, schema: MergeSchema | undefined): unknown {
  const failed = overlay.conditions.filter(({ holds }) => !holds(value));
  if (failed.length > 0) return failed.some(({ isGlobal }) => isGlobal) ? GLOBAL_UNMET : UNMET;
  if (overlay.directive === 'delete') return undefined;
  const before = isRecord(value) && overlay.directive !== 'replace' ? value : {};
  const changes: [string, unknown][] = [];
  for (const edit of overlay.edits) {
    const found = ownValue(before, edit.key);
    if (edit.onlyIfAbsent && found !== undefined) continue;
    const merged = merge(found, edit.overlay, fieldSchema(schema, edit.key));
    if (isUnmet(merged)) return merged;
    if (merged !== found) changes.push([edit.key, merged]);
  }
  if (changes.length === 0) return before;
  const members = new Map([...Object.entries(before), ...changes]);
  return Object.fromEntries([...members].filter(([, member]) => member !== undefined));
}

const isReplaceMark = (item: Overlay) =>
  item.type === 'map' && item.directive === 'replace' && item.edits.length === 0;

function mergeList(given: unknown[] | undefined, items: readonly Overlay[], schema?: MergeSchema) {
  const list = items.some(isReplaceMark) ? [] : given;
  const stated = items.filter((item) => !item.isConditional && !isReplaceMark(item));
  const conditional = items.filter((item) => item.isConditional);
  const member = itemSchema(schema);
  const elements = [...(list ?? [])];
  const selected = new Set<number>();
  for (const item of conditional) {
    if (!mergeIntoEach(elements, item, member, selected)) return GLOBAL_UNMET;
  }
  const isUnchanged = elements.every((element, at) => element === list?.[at]);
  if (conditional.length > 0 && stated.length === 0 && isUnchanged) return given;
  const merges = schema?.patchStrategy?.includes('merge');
  if (!merges && (stated.length > 0 || conditional.length === 0)) {
    return stated
      .map((item) => merge(undefined, item, member))
      .filter((item) => item !== undefined);
  }
  // As in Kyverno, what a patch names comes first in a list that is merged.
  const named = stated.map((item) => takeAndMerge(elements, item, schema));
  const moves = (_: unknown, at: number) => !!merges && selected.has(at);
  const others = elements.filter((element, at) => !moves(element, at));
  return [...named, ...elements.filter(moves), ...others].filter(
    (element) => element !== undefined,
  );
}

/** False if the item has a global condition that no element meets. */
function mergeIntoEach(
  elements: unknown[],
  item: Overlay,
  schema: MergeSchema | undefined,
  selected: Set<number>,
) {
  let [isMet, isNeeded] = [false, elements.length === 0 && hasGlobal(item)];
  for (const [at, element] of elements.entries()) {
    const merged = isOtherThanNamed(element, item) ? UNMET : merge(element, item, schema);
    isNeeded ||= merged === GLOBAL_UNMET;
    if (isUnmet(merged)) continue;
    isMet = true;
    elements[at] = merged;
    // Also if it needs no edit, or the elements that do would overtake it.
    if (!item.onlyAsks) selected.add(at);
  }
  return isMet || !isNeeded;
}

/** An item with a plain `name` is about the element of that name, and renames no other. */
function isOtherThanNamed(element: unknown, item: Overlay): boolean {
  const name = item.type === 'map' ? item.written.name : undefined;
  return (
    name !== undefined && isRecord(element) && element.name !== undefined && element.name !== name
  );
}

function hasGlobal(overlay: Overlay): boolean {
  if (overlay.type !== 'map') return overlay.type === 'list' && overlay.items.some(hasGlobal);
  return (
    overlay.conditions.some(({ isGlobal }) => isGlobal) ||
    overlay.edits.some((edit) => hasGlobal(edit.overlay))
  );
}

/** Takes the element that has the item's key out of `elements`, if there is one. */
function takeAndMerge(elements: unknown[], item: Overlay, list: MergeSchema | undefined): unknown {
  const member = itemSchema(list);
  const fresh = merge(
    undefined,
    item.type === 'map' ? { ...item, directive: undefined } : item,
    member,
  );
  const at = elements.findIndex((element) => isSame(element, fresh, list));
  if (at < 0) return item.type === 'map' && item.directive === 'delete' ? undefined : fresh;
  const found = elements[at];
  elements[at] = undefined;
  return merge(found, item, member);
}

/** Ports differ by their protocol too, where both state one. */
function isSame(element: unknown, item: unknown, { patchKey, keys = [] }: MergeSchema = {}) {
  if (!patchKey || !isRecord(element) || !isRecord(item)) return jsonEqual(element, item);
  return (
    element[patchKey] === item[patchKey] &&
    keys.every((key) => (element[key] ?? item[key]) === (item[key] ?? element[key]))
  );
}
