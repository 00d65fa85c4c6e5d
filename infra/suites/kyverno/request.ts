// The request that a test stands for, and the values that it gives a policy.
import {
  kindOf,
  type Operation,
  pluralOf,
  type Resource,
  type UnknownObject,
} from '../../../shared/kubernetes/resource.ts';
import type { Supplied } from '../../../shared/kyverno/model/review.ts';
import type { AdmissionRequest } from '../../../shared/review/request.ts';
import { requestFor } from '../../../shared/review/request-for.ts';
import { builtInResource } from '../../../shared/simulator/kinds.ts';
import type { Inputs } from './inputs.ts';

const OPERATIONS: readonly Operation[] = ['CREATE', 'UPDATE', 'DELETE', 'CONNECT'];

export function suppliedTo(
  policy: string,
  { metadata }: UnknownObject,
  { values, requester }: Inputs,
  operation?: Operation,
): Supplied {
  const own = values.policies.filter(({ name }) => name === policy);
  const ofResource = own
    .flatMap(({ resources }) => resources)
    .filter(({ name }) => name === metadata.name)
    .map((one) => one.values);
  const rules = own.flatMap((one) => one.rules).map(({ name, ...given }) => [name, given] as const);
  const stated = operation && { 'request.operation': operation };
  return {
    values: Object.assign({}, values.globalValues, ...ofResource, stated),
    rules: Object.fromEntries(rules) as Supplied['rules'],
    roles: requester.roles,
    clusterRoles: requester.clusterRoles,
  };
}

/** An UPDATE changes nothing, since a test has only the one object. */
export function requestOf(
  object: UnknownObject,
  supplied: Supplied,
  inputs: Inputs,
): AdmissionRequest {
  const operation = OPERATIONS.find((one) => one === supplied.values?.['request.operation']);
  const resource = resourceOf(object, inputs);
  const { username = '', groups = [], ...user } = inputs.requester.userInfo ?? {};
  return requestFor(object, {
    operation,
    oldObject: operation === 'UPDATE' ? object : undefined,
    resources: [resource],
    subResource: resource.subresource,
    user: { username, groups, ...user },
  });
}

function resourceOf(object: UnknownObject, { values }: Inputs): Resource {
  const type = kindOf(object);
  const scope = object.metadata.namespace ? 'Namespaced' : 'Cluster';
  const stated = values.subresources.find(
    ({ subresource }) => subresource.kind === type.kind && subresource.group === type.group,
  );
  if (!stated) return builtInResource(type) ?? { ...type, plural: pluralOf(type.kind), scope };
  const { name: plural, ...parent } = stated.parentResource;
  const subresource = stated.subresource.name.split('/').at(-1);
  return { ...parent, plural, scope, subresource, sends: type };
}
