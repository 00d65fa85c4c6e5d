import type { KubernetesObject, ListOptions, Resource } from '../../../shared/index.ts';
import { MANY_NAMESPACES } from '../forest/reader.ts';
import type { Pass } from './pass.ts';

export const PAGE_SIZE = 250;

interface Query extends Omit<ListOptions, 'namespace' | 'where'> {
  /** @default all */
  readonly namespaces?: ReadonlySet<string>;
}

/** Shows `visit` each object in these namespaces. Past a few of them, one list is quicker. */
export async function visitAll<T extends KubernetesObject>(
  pass: Pass,
  resource: Resource<T>,
  { namespaces, ...query }: Query,
  visit: (object: T) => void,
): Promise<void> {
  const where = ({ metadata }: KubernetesObject) =>
    namespaces?.has(metadata.namespace ?? '') ?? true;
  const options = { pageSize: PAGE_SIZE, withoutManagedFields: true, ...query, where };
  const lists = namespaces && namespaces.size <= MANY_NAMESPACES ? [...namespaces] : [undefined];
  await pass.each(lists, async (namespace) => {
    for await (const page of pass.cluster.pages(resource, { ...options, namespace })) {
      for (const object of page) visit(object);
    }
  });
}
