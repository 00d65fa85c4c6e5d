import { isRecord, ownValue } from '../json/values.ts';

/** Follows keys through maps. */
export function valueAt(root: unknown, keys: readonly string[]): unknown {
  return keys.reduce((node, key) => (isRecord(node) ? ownValue(node, key) : undefined), root);
}
