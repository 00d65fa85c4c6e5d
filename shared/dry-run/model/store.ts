import type { KubernetesObject } from '../../kubernetes/resource.ts';
import { parseJsonPath, textAt } from './json-path.ts';

/** Store name → its objects. */
export type Stores = Readonly<Record<string, Store>>;

interface Index {
  readonly objects: KubernetesObject[];
  children?: Map<string, Index>;
}

const BY_NAME = ['metadata.namespace', 'metadata.name'];

/** Objects of one kind. It never changes: an overlay is another store. */
export class Store {
  /** Sorted by namespace, then name. */
  readonly objects: readonly KubernetesObject[];
  readonly #indexBy: readonly string[];
  readonly #root: Index;

  constructor(objects: readonly KubernetesObject[], indexBy: readonly string[] = BY_NAME) {
    this.#root = { objects: objects.toSorted(byName) };
    this.objects = this.#root.objects;
    this.#indexBy = indexBy;
  }

  /** The objects whose `indexBy` fields have these values. Leading keys alone will do. */
  fetch(...keys: readonly unknown[]): readonly KubernetesObject[] {
    let index = this.#root;
    if (keys.length > this.#indexBy.length) {
      throw new Error(`${keys.length} keys are too many for indexBy [${this.#indexBy.join(', ')}]`);
    }
    for (const [depth, key] of keys.entries()) {
      index.children ??= groupBy(index.objects, this.#indexBy[depth] ?? '');
      const child = index.children.get(String(key ?? ''));
      if (!child) return [];
      index = child;
    }
    return index.objects;
  }

  /** A store that is indexed alike. */
  holding(objects: readonly KubernetesObject[]): Store {
    return new Store(objects, this.#indexBy);
  }
}

function groupBy(objects: readonly KubernetesObject[], field: string): Map<string, Index> {
  const path = parseJsonPath(field);
  const groups = new Map<string, Index>();
  for (const object of objects) {
    const key = textAt(object, path);
    const group = groups.get(key);
    if (group) group.objects.push(object);
    else groups.set(key, { objects: [object] });
  }
  return groups;
}

function byName({ metadata: left }: KubernetesObject, { metadata: right }: KubernetesObject) {
  return compare(left.namespace, right.namespace) || compare(left.name, right.name);
}

/** Not `localeCompare`: the output must not depend on the machine. */
function compare(left = '', right = ''): number {
  if (left === right) return 0;
  return left < right ? -1 : 1;
}

export function isSameObject(left: KubernetesObject, right: KubernetesObject): boolean {
  return (
    byName(left, right) === 0 && left.kind === right.kind && left.apiVersion === right.apiVersion
  );
}

export function describeObject({ kind, metadata: { namespace, name } }: KubernetesObject): string {
  return `${kind} ${namespace ? `${namespace}/` : ''}${name}`;
}
