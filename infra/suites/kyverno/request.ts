// The request that a test stands for, and the values that it gives a policy.
import {
  kindOf,
  type Operation,
  pluralOf,
  type Resource,
  type UnknownObject,
} from '../../../shared/kubernetes/resource.ts';
import type { Supplied } from '../../../shared/kyverno/model/review.ts';
import { keysOf, withMember } from '../../../shared/kyverno/variables/scope.ts';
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
  // In Kyverno's CLI, a requester without groups has no such list, rather than an empty one.
  const groups = !requester.userInfo?.groups.length && { 'request.userInfo.groups': null };
  return {
    values: Object.assign({}, groups, values.globalValues, ...ofResource, stated),
    rules: Object.fromEntries(rules) as Supplied['rules'],
    roles: requester.roles,
    clusterRoles: requester.clusterRoles,
  };
}

/** A test has only the one object, so an UPDATE changes no more than its values say. */
export function requestOf(
  given: UnknownObject,
  supplied: Supplied,
  inputs: Inputs,
): AdmissionRequest {
  const operation = OPERATIONS.find((one) => one === supplied.values?.['request.operation']);
  const object = withValues(given, operation === 'DELETE' ? 'oldObject' : 'object', supplied);
  const resource = resourceOf(object, inputs);
  const { username = '', groups = [], ...user } = inputs.requester.userInfo ?? {};
  return requestFor(object, {
    operation,
    oldObject: operation === 'UPDATE' ? withValues(given, 'oldObject', supplied) : undefined,
    resources: [resource],
    subResource: resource.subresource,
    user: { username, groups, ...user },
  });
}

/** A value such as `request.object.metadata.name` is part of the object, for matching and patterns too. */
function withValues(object: UnknownObject, field: string, { values = {} }: Supplied) {
  return Object.entries(values).reduce((edited, [dotted, value]) => {
    const [root, member, ...path] = keysOf(dotted);
    const isOfObject = root === 'request' && member === field && path.length > 0;
    return isOfObject ? (withMember(edited, path, value) as UnknownObject) : edited;
  }, object);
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
