import { isRecord } from '../../shared/json/values.ts';
import { memberOf } from '../../shared/policy/field-path.ts';
import type { Path } from './kubectl.ts';

type Item = { readonly value: unknown; readonly path: Path };

/** To kubectl, whatever has `items` is a list. Those of a PodList need not say that they are Pods. */
export function itemsOf({ value, path }: Item): Item[] {
  const items = memberOf(value, 'items');
  if (!isRecord(value) || !(items === null || Array.isArray(items))) return [{ value, path }];
  const implied = { apiVersion: value.apiVersion, kind: String(value.kind).replace(/List$/, '') };
  return (items ?? []).flatMap((item: unknown, index) => {
    const isUntyped = isRecord(item) && !item.apiVersion && !item.kind;
    const typed = isUntyped ? { ...item, ...implied } : item;
    return itemsOf({ value: typed, path: [...path, 'items', index] });
  });
}
