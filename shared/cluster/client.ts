import type {
  NonResourceAttributes,
  ResourceAttributes,
  SubjectAccessReview,
  SubjectAccessReviewStatus,
} from 'kubernetes-types/authorization/v1.js';
import type { APIGroupList } from 'kubernetes-types/meta/v1.js';
import type { KubernetesObject, Resource } from '../kubernetes/resource.ts';
import type { UserInfo } from '../review/request.ts';
import {
  type ApiCall,
  absentIfNotFound,
  callApi,
  callForText,
  isPathSegment,
  pathOf,
} from './api.ts';
import { type DiscoveredResource, discover } from './discovery.ts';
import { type ListOptions, readPages } from './paging.ts';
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

export type AccessQuestion =
  | { readonly resourceAttributes: ResourceAttributes }
  | { readonly nonResourceAttributes: NonResourceAttributes };
export type AccessVerdict = SubjectAccessReviewStatus;

/** Reads are live unless `cached`, and fail with `Unavailable` if there is no usable answer. */
export interface ClusterReader {
  /** `undefined` if there is no such object. */
  get<T extends KubernetesObject>(resource: Resource<T>, name: ObjectName): Promise<T | undefined>;
  /** Every page of one consistent snapshot, or an error. `onGap` has the one exception. */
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
  /** What the API server says of itself at `/version`. */
  version?(): Promise<Record<string, unknown>>;
  /** Asks the cluster's authorizer. Declare `accessReviews` to use it. */
  can(user: UserInfo, action: ResourceAttributes): Promise<boolean>;
  /** The same with the authorizer's reason, and also for a path such as `/healthz`. */
  reviewAccess?(user: UserInfo, question: AccessQuestion): Promise<AccessVerdict>;
  /**
   * Only in `audit` and `check`, which judge many objects in one run. It calls a function once for
   * the run and gives every review its result, so that a policy can index what it would otherwise
   * list for each object. Pass the same function each time. A webhook has none, and reads live.
   */
  once?<T>(read: (cluster: ClusterReader) => Promise<T>): Promise<T>;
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

/** Calls end when `signal` aborts. With `permissions`, anything outside them throws unsent. */
export function createClusterClient(
  transport: Transport,
  signal: AbortSignal,
  permissions?: readonly Permission[],
): ClusterWriter {
  const call = <T>(details: ApiCall) => callApi<T>(transport, signal, details);

  function callFor(verb: keyof typeof METHODS, resource: Resource, target: Partial<ObjectName>) {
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
    return { method: METHODS[verb], path: pathOf(resource, action), purpose };
  }

  const act = async <T>(
    verb: keyof typeof METHODS,
    resource: Resource,
    target: Partial<ObjectName>,
    details: Partial<ApiCall> = {},
  ) => call<T>({ ...callFor(verb, resource, target), ...details });

  const pages = <T extends KubernetesObject>(resource: Resource<T>, options: ListOptions = {}) =>
    readPages(
      (page) => callForText(transport, signal, { ...callFor('list', resource, options), ...page }),
      resource,
      options,
    );

  async function reviewAccess(
    { username: user, uid, groups, extra }: UserInfo,
    question: AccessQuestion,
  ) {
    const body = { spec: { user, uid, groups, extra, ...question } };
    const details = { body, repeatable: true };
    const { status } = await act<SubjectAccessReview>(
      'create',
      SUBJECT_ACCESS_REVIEWS,
      {},
      details,
    );
    return { ...status, allowed: status?.allowed === true };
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
    version: () => call({ method: 'GET', path: '/version', purpose: 'read the version' }),
    reviewAccess,
    can: async (user, resourceAttributes) =>
      (await reviewAccess(user, { resourceAttributes })).allowed,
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
