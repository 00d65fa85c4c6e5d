import type { ResourceAttributes } from 'kubernetes-types/authorization/v1.js';
import type { ClusterReader, ObjectName } from '../cluster/client.ts';
import type { ListOptions } from '../cluster/paging.ts';
import { copyJson } from '../json/values.ts';
import { matchesSelector, parseLabelSelector } from '../kubernetes/label-selector.ts';
import {
  type GroupVersionKind,
  isSameKind,
  type KubernetesObject,
  kindOf,
  pluralOf,
  type Resource,
} from '../kubernetes/resource.ts';
import { followField } from '../policy/field-path.ts';
import type { UserInfo } from '../review/request.ts';

type Eventually<T> = T | Promise<T>;

/** Stand-ins for the reads that a policy makes. Each may answer at once, and with part of an object. */
export interface ClusterStandIns extends Partial<Pick<ClusterReader, 'groups' | 'discover'>> {
  get?(resource: Resource, name: ObjectName): Eventually<object | undefined>;
  list?(resource: Resource, options?: ListOptions): Eventually<readonly object[]>;
  /** @default - what `list` gives, as one page */
  pages?(resource: Resource, options?: ListOptions): AsyncIterable<readonly object[]>;
  can?(user: UserInfo, action: ResourceAttributes): Eventually<boolean>;
}

/**
 * Stand-ins for `get`, `list` and `pages` that answer from these objects, selectors included.
 * @example
 * testPolicy(databases, { cluster: clusterOf([{ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'shop' } }]) });
 */
export function clusterOf<T extends KubernetesObject>(objects: readonly T[]): ClusterStandIns {
  const ofKind = (resource: Resource) =>
    copyJson(objects.filter((object) => isOf(resource, kindOf(object))));
  const isIn = ({ scope }: Resource, { metadata }: T, namespace?: string) =>
    scope === 'Cluster' || !namespace || (metadata.namespace ?? 'default') === namespace;
  return {
    get(resource, { name, namespace }) {
      if (resource.scope === 'Namespaced' && namespace === undefined)
        throw new TypeError(`to get ${resource.plural}, give a namespace`);
      return ofKind(resource).find(
        (one) => one.metadata.name === name && isIn(resource, one, namespace),
      );
    },
    list(resource, options = {}) {
      const { namespace, labelSelector = '', fieldSelector = '', metadataOnly, where } = options;
      return ofKind(resource)
        .filter(
          (one) =>
            isIn(resource, one, namespace) &&
            matchesSelector(parseLabelSelector(labelSelector), one.metadata.labels) &&
            fieldSelector.split(',').every((term) => !term || hasField(one, term)),
        )
        .map((one) => (metadataOnly ? metadataOf(one) : one))
        .filter((one) => where?.(one) ?? true);
    },
  };
}

/** A path names a resource by its plural alone. */
function isOf(resource: Resource, type: GroupVersionKind): boolean {
  if (resource.kind !== '*') return isSameKind(type, resource);
  return resource.group === type.group && resource.plural === pluralOf(type.kind);
}

function metadataOf({ apiVersion, kind, metadata }: KubernetesObject): KubernetesObject {
  return { apiVersion, kind, metadata };
}

function hasField(object: object, term: string): boolean {
  const [field = '', operator, wanted] = term.split(/(!=|==?)/);
  return (String(followField(object, field).value ?? '') === wanted) !== (operator === '!=');
}

/** A read that has no stand-in fails the test, and says what to pass. */
export function readerOf(standIns: ClusterStandIns = {}): ClusterReader {
  const call =
    (name: keyof ClusterStandIns) =>
    (...args: unknown[]) => {
      const standIn = standIns[name];
      if (standIn) return Promise.resolve(Reflect.apply(standIn, standIns, args));
      throw new Error(
        `the policy calls cluster.${name}; pass testPolicy a \`cluster\` that has it`,
      );
    };
  return {
    get: call('get'),
    list: call('list'),
    groups: call('groups'),
    discover: call('discover'),
    can: call('can'),
    async *pages<T>(resource: Resource, options?: ListOptions) {
      if (standIns.pages) yield* standIns.pages(resource, options) as AsyncIterable<T[]>;
      else yield await call(standIns.list ? 'list' : 'pages')(resource, options);
    },
  };
}
