import { type Change, Namespace, type Resource, ResourceQuota } from '../../../shared/index.ts';
import { COUNTER_NAME } from '../api/keys.ts';
import {
  HierarchicalResourceQuota,
  HierarchyConfiguration,
  SubnamespaceAnchor,
} from '../api/kinds.ts';
import type { Params } from '../api/params.ts';
import { type Kind, kindsOf } from '../api/propagated-kinds.ts';

/** What some changes call for. Each set holds the names of namespaces. */
export interface Focus {
  /** Everything may be out of date in these, and below them. */
  readonly places: Set<string>;
  /** Those places that may have gone, leaving no word of their parent. */
  readonly leaving: Set<string>;
  /** Their children or anchors may have changed. Reading adds to it. */
  readonly parents: Set<string>;
  /** The ResourceQuota that counts their use has changed. */
  readonly counted: Set<string>;
  /** Sources and copies. */
  readonly objects: (Change & { readonly namespace: string })[];
}

export function isOf({ group, kind }: Change, resource: Resource): boolean {
  return group === resource.group && kind === resource.kind;
}

/** Nothing if a change can reach any namespace, as one to the HNCConfiguration does. */
export function focusOn(changes: readonly Change[], params: Params): Focus | undefined {
  const focus: Focus = {
    places: new Set(),
    leaving: new Set(),
    parents: new Set(),
    counted: new Set(),
    objects: [],
  };
  const kinds = kindsOf(params);
  return changes.every((change) => add(focus, change, kinds)) ? focus : undefined;
}

function add(focus: Focus, change: Change, kinds: readonly Kind[]): boolean {
  const { operation, namespace, name } = change;
  const place = (where: string) => {
    focus.places.add(where);
    if (operation !== 'CREATE') focus.leaving.add(where);
  };
  if (isOf(change, Namespace) && name) place(name);
  else if (!namespace) return false;
  else if (isOf(change, HierarchyConfiguration)) place(namespace);
  else if (isOf(change, HierarchicalResourceQuota)) focus.places.add(namespace);
  else if (isOf(change, ResourceQuota) && name === COUNTER_NAME) focus.counted.add(namespace);
  else if (isOf(change, SubnamespaceAnchor)) {
    focus.parents.add(namespace);
    focus.places.add(name || namespace);
  } else if (kinds.some((kind) => isOf(change, kind))) focus.objects.push({ ...change, namespace });
  else return false;
  return true;
}
