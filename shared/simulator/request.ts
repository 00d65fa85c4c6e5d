import { isSameKind, type KubernetesObject } from '../kubernetes/resource.ts';
import { Namespace } from '../kubernetes/resources.ts';
import { draftOf } from '../patch/draft.ts';
import type { BoundPolicy } from '../policy/bind.ts';
import type { AdmissionRequest } from '../review/request.ts';
import { type RequestOptions, requestFor } from '../review/request-for.ts';
import { withServerDefaults } from './defaults.ts';

/** The request that an API server makes of a manifest: decoded, defaulted and in its namespace. */
export function simulatedRequest(
  written: KubernetesObject,
  options: RequestOptions,
): AdmissionRequest {
  const object = withServerDefaults(written);
  const oldObject = options.oldObject && withServerDefaults(options.oldObject);
  const request = requestFor(object, { ...options, oldObject });
  // What comes with a CONNECT is its options, which live nowhere.
  if (request.operation === 'CONNECT') return request;
  const namespace = isSameKind(request.kind, Namespace) ? undefined : request.namespace;
  for (const { metadata } of oldObject ? [object, oldObject] : [object]) {
    if (namespace) metadata.namespace = namespace;
    else delete metadata.namespace;
  }
  const verb = request.operation.charAt(0) + request.operation.slice(1).toLowerCase();
  return { ...request, options: { apiVersion: 'meta.k8s.io/v1', kind: `${verb}Options` } };
}

/** Each webhook gets a copy of its own, so no policy can see what another did to the request. */
export function ownCopyOf({ object, oldObject, ...details }: AdmissionRequest): AdmissionRequest {
  return {
    ...draftOf(details).object,
    object: object && draftOf(object).object,
    oldObject: oldObject && draftOf(oldObject).object,
  };
}

/** A folder's validators edit nothing, and share what they work out about one and the same object. */
export function givenTo({ policy, declaration }: BoundPolicy, request: AdmissionRequest) {
  return declaration.origin && policy.type === 'validator' ? request : ownCopyOf(request);
}

/** The real suffix is random. A fixed one gives the same report on every run. */
export function withGeneratedName(request: AdmissionRequest): AdmissionRequest {
  const { operation, object, subResource } = request;
  if (operation !== 'CREATE' || subResource || !object?.metadata) return request;
  const { metadata } = object;
  const name =
    metadata.name || (metadata.generateName && `${metadata.generateName.slice(0, 58)}xxxxx`);
  return name
    ? { ...request, name, object: { ...object, metadata: { ...metadata, name } } }
    : request;
}
