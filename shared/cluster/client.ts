import type { ResourceAttributes, SubjectAccessReview } from 'kubernetes-types/authorization/v1.js';
import type { APIGroupList, ListMeta } from 'kubernetes-types/meta/v1.js';
import { apiVersionOf, type KubernetesObject, type Resource } from '../kubernetes/resource.ts';
import type { UserInfo } from '../review/request.ts';
import { type ApiCall, absentIfNotFound, callApi, isPathSegment, pathOf } from './api.ts';
import { type DiscoveredResource, discover } from './discovery.ts';
import {
  describeAction,
  type Permission,
  permits,
  SUBJECT_ACCESS_REVIEWS,
  type Verb,
} from './permissions.ts';
import type { Transport } from './transport.ts';

/** Names one object. An object of a cluster-wide kind has no namespace. */
export interface ObjectName {
  readonly name: string;
  readonly namespace?: string;
}

/** Which objects `cluster.list` returns, and how it reads them. */
export interface ListOptions {
  /** @default every namespace */
  readonly namespace?: string;
  readonly labelSelector?: string;
  readonly fieldSelector?: string;
  /** @default 500 */
  readonly pageSize?: number;
  /** Fetch `metadata` alone, which is far less to send and parse. */
  readonly metadataOnly?: boolean;
  /** Let the API server answer from its watch cache, which is cheap but may lag behind a write. */
  readonly cached?: boolean;
}

/** Reads are live unless `cached`, and fail with `Unavailable` if there is no usable answer. */
export interface ClusterReader {
  /** `undefined` if there is no such object. */
  get<T extends KubernetesObject>(resource: Resource<T>, name: ObjectName): Promise<T | undefined>;
  /** Every page of one consistent snapshot, or an error: never a part. */
  list<T extends KubernetesObject>(resource: Resource<T>, options?: ListOptions): Promise<T[]>;
  /** The same, one page in memory at a time. */
  pages<T extends KubernetesObject>(
    resource: Resource<T>,
    options?: ListOptions,
  ): AsyncIterable<T[]>;
  /** The names of the API groups, with `''` for the core. */
  groups(): Promise<string[]>;
  /** The resources of an API group; none if it is not served. */
  discover(group: string, version?: string): Promise<DiscoveredResource[]>;
  /** Asks the cluster's authorizer. Declare `accessReviews` to use it. */
  can(user: UserInfo, action: ResourceAttributes): Promise<boolean>;
}

/** Only scheduled jobs get one: admission never writes. */
export interface ClusterWriter extends ClusterReader {
  create<T extends KubernetesObject>(resource: Resource<T>, object: NoInfer<T>): Promise<T>;
  /** Fails with 409 if the object has changed since its `resourceVersion`. */
  update<T extends KubernetesObject>(resource: Resource<T>, object: NoInfer<T>): Promise<T>;
  /** A JSON merge patch. A `metadata.resourceVersion` in it is a precondition. */
  patch<T extends KubernetesObject>(
    resource: Resource<T>,
    name: ObjectName,
    patch: object,
  ): Promise<T>;
  /** Server-side apply, which takes over the fields that it names. */
  apply<T extends KubernetesObject>(
    resource: Resource<T>,
    object: NoInfer<T>,
    fieldManager: string,
  ): Promise<T>;
  /** A `uid` or `resourceVersion` is a precondition. An absent object is no error. */
  delete(
    resource: Resource,
    target: Partial<ObjectName> & { uid?: string; resourceVersion?: string },
  ): Promise<void>;
}

const METHODS = {
  get: 'GET',
  list: 'GET',
  create: 'POST',
  update: 'PUT',
  patch: 'PATCH',
  delete: 'DELETE',
} as const satisfies Partial<Record<Verb, string>>;
const METADATA_LIST = 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1';

/** Calls end when `signal` aborts. With `permissions`, anything outside them throws unsent. */
export function createClusterClient(
  transport: Transport,
  signal: AbortSignal,
  permissions?: readonly Permission[],
): ClusterWriter {
  const call = <T>(details: ApiCall) => callApi<T>(transport, signal, details);

  async function act<T>(
    verb: keyof typeof METHODS,
    resource: Resource,
    target: Partial<ObjectName>,
    details: Partial<ApiCall> = {},
  ): Promise<T> {
    const namespace = resource.scope === 'Cluster' ? undefined : target.namespace;
    // An empty name is refused by `pathOf`; none at all would address the whole collection.
    const name = verb === 'list' || verb === 'create' ? undefined : (target.name ?? '');
    const action = { verb, resource, namespace, name };
    const purpose = describeAction(action);
    if (permissions && !permits(permissions, action)) {
      throw new Error(`to ${purpose}, declare it in \`access\``);
    }
    if (resource.scope === 'Namespaced' && namespace === undefined && verb !== 'list') {
      throw new TypeError(`to ${purpose}, give a namespace`);
    }
    return call<T>({ method: METHODS[verb], path: pathOf(resource, action), purpose, ...details });
  }

  async function* pages<T extends KubernetesObject>(
    resource: Resource<T>,
    options: ListOptions = {},
  ) {
    const { labelSelector, fieldSelector, pageSize = 500 } = options;
    const headers = options.metadataOnly ? { accept: METADATA_LIST } : undefined;
    const typeFields = { apiVersion: apiVersionOf(resource), kind: resource.kind };
    let next: string | undefined;
    do {
      const from = next
        ? { continue: next }
        : { resourceVersion: options.cached ? '0' : undefined };
      const query = { labelSelector, fieldSelector, limit: String(pageSize), ...from };
      const page = await act<{ items: T[] | null; metadata: ListMeta }>('list', resource, options, {
        query,
        headers,
      });
      yield (page.items ?? []).map((item) => Object.assign(item, typeFields));
      next = page.metadata.continue;
    } while (next);
  }

  return {
    pages,
    async get<T extends KubernetesObject>(resource: Resource<T>, target: ObjectName) {
      // Names often come from the object under review, and no stored object can have these.
      if (![target.name, target.namespace ?? 'any'].every(isPathSegment)) return undefined;
      return act<T>('get', resource, target).catch(absentIfNotFound);
    },
    async list<T extends KubernetesObject>(resource: Resource<T>, options?: ListOptions) {
      const all: T[][] = [];
      for await (const page of pages(resource, options)) all.push(page);
      return all.flat();
    },
    async groups() {
      const list = await call<APIGroupList>({ method: 'GET', path: '/apis', purpose: 'discover' });
      return ['', ...list.groups.map(({ name }) => name)];
    },
    discover: (group, version) => discover(call, group, version),
    async can({ username: user, uid, groups, extra }, resourceAttributes) {
      const body = { spec: { user, uid, groups, extra, resourceAttributes } };
      const review = await act<SubjectAccessReview>(
        'create',
        SUBJECT_ACCESS_REVIEWS,
        {},
        { body, repeatable: true },
      );
      return review.status?.allowed === true;
    },
    create: (resource, body) => act('create', resource, body.metadata, { body }),
    update: (resource, body) => act('update', resource, body.metadata, { body }),
    patch: (resource, target, body) =>
      act('patch', resource, target, {
        body,
        headers: { 'content-type': 'application/merge-patch+json' },
      }),
    apply: (resource, body, fieldManager) =>
      act('patch', resource, body.metadata, {
        body,
        query: { fieldManager, force: 'true' },
        headers: { 'content-type': 'application/apply-patch+yaml' },
      }),
    async delete(resource, target) {
      const body = { preconditions: { uid: target.uid, resourceVersion: target.resourceVersion } };
      await act('delete', resource, target, { body }).catch(absentIfNotFound);
    },
  };
}
