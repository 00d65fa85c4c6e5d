import { jsonEqual } from '../json/values.ts';
import { isSameKind, type KubernetesObject, kindOf } from '../kubernetes/resource.ts';
import type { MutateContext } from '../policy/context.ts';
import { isSameObject, type Stores } from './model/store.ts';
import { asRendered, type Selects, type Watches } from './watch.ts';

/** A write that has not happened yet. */
export interface Change {
  /** The object that is written or deleted. */
  readonly subject: KubernetesObject;
  readonly before?: KubernetesObject;
  readonly after?: KubernetesObject;
}

type Request = Pick<
  MutateContext<KubernetesObject, unknown>,
  'object' | 'oldObject' | 'namespace' | 'request'
>;

/** The server appends five characters to a `generateName`, cut so that the name fits in 63. */
const generatedName = (prefix = '') => `${prefix.slice(0, 58)}xxxxx`;

export function changeOf({ object, oldObject, namespace, request }: Request): Change {
  const { metadata } = object;
  const name = metadata.name || request.name || generatedName(metadata.generateName);
  // The API server reports a Namespace as living in itself.
  const isNamespace = object.apiVersion === 'v1' && object.kind === 'Namespace';
  const home = isNamespace ? undefined : (namespace ?? metadata.namespace);
  const subject = asRendered({ ...object, metadata: { ...metadata, name, namespace: home } });
  if (request.operation === 'DELETE') return { subject, before: subject };
  return { subject, before: oldObject && asRendered(oldObject), after: subject };
}

export function watchesOn(watches: Watches, object: KubernetesObject) {
  return Object.entries(watches).filter(([, watch]) => isSameKind(watch.resource, kindOf(object)));
}

/** The stores as they would be. Leaving a store's selectors is a removal, entering an addition. */
export function overlay(
  stores: Stores,
  { subject, after }: Change,
  { watches, selects }: { watches: Watches; selects: Selects },
): Stores {
  const changed = watchesOn(watches, subject).flatMap(([name, watch]) => {
    const store = stores[name];
    if (!store) return [];
    const others = store.objects.filter((object) => !isSameObject(object, subject));
    const entering = after && selects(watch)(after) ? [after] : [];
    return [[name, store.holding([...others, ...entering])] as const];
  });
  return { ...stores, ...Object.fromEntries(changed) };
}

/** A deletion, or an update of the finalizers alone. Refusing either keeps the object for ever. */
export function letsObjectGo({ before, after }: Change): boolean {
  if (!before || !after) return !after;
  const rest = (object: KubernetesObject) => ({
    ...object,
    metadata: { ...object.metadata, finalizers: undefined, resourceVersion: undefined },
  });
  return (
    !jsonEqual(before.metadata.finalizers, after.metadata.finalizers) &&
    jsonEqual(rest(before), rest(after))
  );
}
