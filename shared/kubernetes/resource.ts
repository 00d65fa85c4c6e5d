import type { ObjectMeta } from 'kubernetes-types/meta/v1.js';

/** What a request does. CONNECT opens a stream, as `kubectl exec` does. A patch is an UPDATE. */
export type Operation = 'CREATE' | 'UPDATE' | 'DELETE' | 'CONNECT';

/** What every Kubernetes object has. */
export interface KubernetesObject {
  apiVersion: string;
  kind: string;
  metadata: ObjectMeta;
}

/** An object of a kind that is not known when the policy is written. */
export type UnknownObject = KubernetesObject & Record<string, unknown>;

export interface GroupVersionKind {
  readonly group: string;
  readonly version: string;
  readonly kind: string;
}

/** A kind of object: how the API server addresses it, and its TypeScript type. */
export interface Resource<T extends KubernetesObject = KubernetesObject> extends GroupVersionKind {
  readonly plural: string;
  readonly scope: 'Namespaced' | 'Cluster' | '*';
  readonly subresource?: string;
  /** The kind that a review carries, where a subresource has its own. */
  readonly sends?: GroupVersionKind;
  /** The operations to intercept on this resource, whatever the policy's own `operations` say. */
  readonly operations?: readonly Operation[];
  /** Of a subresource: only the writes that change labels are sent. `labelChangesOf` sets it. */
  readonly onlyLabelChanges?: boolean;
  /** The pod spec cannot change after creation, so mutators default to CREATE alone. */
  readonly immutableSpec?: boolean;
  /** Carries the type. It never has a value. */
  readonly objectType?: T;
}

/** A custom kind that makes Pods from a template, as an entry of `workloadKinds` gives it. */
export interface WorkloadKind {
  readonly apiVersion: string;
  readonly kind: string;
  readonly plural: string;
  /** The dotted path of what has a Pod's `metadata` and `spec`, such as `spec.template`. */
  readonly template: string;
}

/** The type of a resource's objects: `ObjectOf<typeof Pod>`. */
export type ObjectOf<R> = R extends Resource<infer T> ? T : never;

/**
 * Declares a custom resource.
 * @example
 * const Database = defineResource<{ kind: 'Database'; spec: { size: number } }>({
 *   group: 'example.com', version: 'v1', kind: 'Database', plural: 'databases',
 * });
 */
export function defineResource<T extends object = UnknownObject>(
  resource: Omit<Resource, 'scope' | 'objectType'> & { scope?: Resource['scope'] },
): Resource<T & KubernetesObject> {
  return { scope: 'Namespaced', ...resource };
}

export function apiVersionOf({ group, version }: Omit<GroupVersionKind, 'kind'>): string {
  return group ? `${group}/${version}` : version;
}

export function kindOf(object: Pick<KubernetesObject, 'apiVersion' | 'kind'>): GroupVersionKind {
  const slash = object.apiVersion.indexOf('/');
  return {
    group: object.apiVersion.slice(0, Math.max(slash, 0)),
    version: object.apiVersion.slice(slash + 1),
    kind: object.kind,
  };
}

/** Versions are views of one kind, so they play no part. */
export function isSameKind(left: GroupVersionKind, right: GroupVersionKind): boolean {
  return left.group === right.group && left.kind === right.kind;
}

/** `pods`, or `pods/exec`, as webhook and RBAC rules spell it. */
export function ruleNameOf({ plural, subresource }: Pick<Resource, 'plural' | 'subresource'>) {
  return subresource ? `${plural}/${subresource}` : plural;
}

/** Right for Kubernetes' own kinds, and a guess for any other. */
export function pluralOf(kind: string): string {
  return kind
    .toLowerCase()
    .replace(/(ss|us|x|ch|sh)$/, '$1e')
    .replace(/([^aeou])y$/, '$1ie')
    .replace(/s?$/, 's');
}
