import type { ClusterReader } from '../cluster/client.ts';
import type { Permission } from '../cluster/permissions.ts';
import { matchesSelector, parseLabelSelector } from '../kubernetes/label-selector.ts';
import { LAST_APPLIED } from '../kubernetes/names.ts';
import type { KubernetesObject, Resource } from '../kubernetes/resource.ts';
import { Namespace } from '../kubernetes/resources.ts';
import { isSecret } from '../policy/scope.ts';
import { parseFieldSelector, textAt } from './model/json-path.ts';
import { Store, type Stores } from './model/store.ts';

/** Which objects a store holds. */
export interface Watch {
  readonly resource: Resource;
  /** The fields that keyed lookups follow. @default namespace, then name */
  readonly indexBy?: readonly string[];
  /** As for `kubectl -l`. */
  readonly labelSelector?: string;
  /** One `path=value`, on any field. */
  readonly fieldSelector?: string;
  /** As for `kubectl -l`, on the labels of the object's namespace. */
  readonly namespaceSelector?: string;
}

/** Store name → which objects it holds. */
export type Watches = Readonly<Record<string, Watch>>;

/** Whether an object of the watch's kind belongs in its store. */
export type Selects = (watch: Watch) => (object: KubernetesObject) => boolean;

/** Marks a Secret that holds rendered output, which must not feed the next rendering. */
export const OUTPUT_LABEL = 'gatehouse.dev/rendered-output';

const NAMESPACE_LABELS = { metadataOnly: true, withoutManagedFields: true };

/** The `access` that reading these watches takes. */
export function accessFor(watches: Watches): Permission[] {
  const all = Object.values(watches);
  const namespaces = all.some(({ namespaceSelector }) => namespaceSelector) ? [Namespace] : [];
  return [...all.map(({ resource }) => resource), ...namespaces].map((resource) => ({
    resource,
    verbs: ['list'],
  }));
}

export async function readSelection(cluster: ClusterReader, watches: Watches): Promise<Selects> {
  const needed = Object.values(watches).some(({ namespaceSelector }) => namespaceSelector);
  return selectionAmong(needed ? await cluster.list(Namespace, NAMESPACE_LABELS) : []);
}

function selectionAmong(namespaces: readonly KubernetesObject[]): Selects {
  const labelsOf = new Map(namespaces.map(({ metadata }) => [metadata.name, metadata.labels]));
  return (watch) => {
    const labels = parseLabelSelector(watch.labelSelector ?? '');
    const inNamespace = parseLabelSelector(watch.namespaceSelector ?? '');
    const field = watch.fieldSelector ? parseFieldSelector(watch.fieldSelector) : undefined;
    return (object) =>
      matchesSelector(labels, object.metadata.labels) &&
      (!object.metadata.namespace ||
        matchesSelector(inNamespace, labelsOf.get(object.metadata.namespace))) &&
      (!field || textAt(object, field.path) === field.value) &&
      !(isSecret(watch.resource) && object.metadata.labels?.[OUTPUT_LABEL] !== undefined);
  };
}

/** Lists every watch, live and side by side. */
export async function readStores(
  cluster: ClusterReader,
  watches: Watches,
  selection?: Selects,
): Promise<Stores> {
  const selects = selection ?? (await readSelection(cluster, watches));
  const read = async ([name, watch]: [string, Watch]) => {
    const where = selects(watch);
    const listed = await cluster.list(watch.resource, {
      labelSelector: watch.labelSelector,
      fieldSelector: serverSideSelector(watch),
      where,
      withoutManagedFields: true,
    });
    // Again, because a test's stand-in for the cluster may ignore the options.
    return [name, new Store(listed.filter(where).map(asRendered), watch.indexBy)] as const;
  };
  return Object.fromEntries(await Promise.all(Object.entries(watches).map(read)));
}

/** The server can select on few fields. A Secret's type keeps unrelated Secrets in the cluster. */
function serverSideSelector({ resource, fieldSelector }: Watch): string | undefined {
  if (!fieldSelector) return undefined;
  const { path, value } = parseFieldSelector(fieldSelector);
  const field = path.join('.');
  const served =
    field === 'metadata.name' ||
    (field === 'metadata.namespace' && resource.scope === 'Namespaced') ||
    (field === 'type' && isSecret(resource));
  return served && /^[\w./:-]+$/.test(value) ? `${field}=${value}` : undefined;
}

/** An object as templates see it. kubectl's annotation is a second copy of a Secret's values. */
export function asRendered(object: KubernetesObject): KubernetesObject {
  const { managedFields: _managed, ...metadata } = object.metadata;
  if (metadata.annotations?.[LAST_APPLIED] !== undefined) {
    const { [LAST_APPLIED]: _applied, ...annotations } = metadata.annotations;
    metadata.annotations = annotations;
  }
  return { ...object, metadata };
}
