import { randomUUID } from 'node:crypto';
import {
  isSameKind,
  type KubernetesObject,
  kindOf,
  type Operation,
  type Resource,
} from '../kubernetes/resource.ts';
import type { AdmissionRequest, AdmissionReview, UserInfo } from './request.ts';

export interface RequestOptions {
  /** @default 'CREATE' */
  operation?: Operation;
  oldObject?: KubernetesObject;
  subResource?: string;
  /** Used when the object has none, as the options of an exec do. */
  name?: string;
  /** Used when the object names none. @default 'default' */
  namespace?: string;
  user?: Partial<UserInfo>;
  /** Searched for the object's plural and scope, which a manifest does not state. */
  resources?: readonly Resource[];
}

/** The request that an API server would send for a plain object. */
export function requestFor(
  object: KubernetesObject,
  options: RequestOptions = {},
): AdmissionRequest {
  const { operation = 'CREATE', subResource } = options;
  const kind = kindOf(object);
  const candidates = options.resources?.filter((one) => one.subresource === subResource);
  const known =
    candidates?.find((one) => isSameKind(one.sends ?? one, kind)) ??
    (subResource ? candidates?.find(({ sends }) => !sends) : undefined);
  const version = known?.version === '*' ? kind.version : known?.version;
  const resource =
    known && version ? { group: known.group, version, resource: known.plural } : undefined;
  return {
    uid: randomUUID(),
    operation,
    kind,
    resource,
    subResource,
    requestKind: kind,
    requestResource: resource,
    requestSubResource: subResource,
    name: object.metadata?.name ?? options.name,
    namespace: namespaceOf(object, known, options.namespace ?? 'default'),
    userInfo: { username: 'gatehouse', groups: ['system:authenticated'], ...options.user },
    object: operation === 'DELETE' ? null : object,
    oldObject: operation === 'DELETE' ? object : (options.oldObject ?? null),
    dryRun: false,
  };
}

function namespaceOf(object: KubernetesObject, known: Resource | undefined, fallback: string) {
  // The API server reports a Namespace as living in itself.
  if (object.apiVersion === 'v1' && object.kind === 'Namespace') return object.metadata?.name;
  return known?.scope === 'Cluster' ? undefined : object.metadata?.namespace || fallback;
}

export function reviewOf(request: AdmissionRequest): AdmissionReview {
  return { apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', request };
}

export function reviewFor(object: KubernetesObject, options?: RequestOptions): AdmissionReview {
  return reviewOf(requestFor(object, options));
}
