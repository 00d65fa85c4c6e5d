import type { ResourceAttributes } from 'kubernetes-types/authorization/v1.js';
import type { AccessQuestion, AccessVerdict, ClusterReader } from '../../cluster/client.ts';
import { isDnsLabel, isDnsSubdomain } from '../../kubernetes/names.ts';
import type { AdmissionRequest, UserInfo } from '../../review/request.ts';
import { fail } from '../values/errors.ts';
import { type Library, method } from '../values/overload.ts';
import type { Run } from '../values/run.ts';
import { type Opaque, OpaqueType, type Value } from '../values/value.ts';

type Request = Pick<
  AdmissionRequest,
  'userInfo' | 'resource' | 'subResource' | 'namespace' | 'name'
>;

interface Asker {
  readonly cluster: Pick<ClusterReader, 'can' | 'reviewAccess'>;
  /** A function, since reading the requester marks a verdict as depending on who asked. */
  readonly user: () => UserInfo;
}

type Check<Attributes> = Asker & { readonly attributes: Attributes };

const PREFIX = 'kubernetes.authorization';
const AUTHORIZER: OpaqueType<Asker & { readonly request?: Request }> = new OpaqueType(
  `${PREFIX}.Authorizer`,
  {
    field: ({ request, ...asker }, name) =>
      name === 'requestResource' && request ? requestResource(asker, request) : undefined,
  },
);
const PATH_CHECK = new OpaqueType<Check<{ path: string }>>(`${PREFIX}.PathCheck`);
const GROUP_CHECK = new OpaqueType<Check<ResourceAttributes>>(`${PREFIX}.GroupCheck`);
const RESOURCE_CHECK = new OpaqueType<Check<ResourceAttributes>>(`${PREFIX}.ResourceCheck`);
const DECISION = new OpaqueType<AccessVerdict>(`${PREFIX}.Decision`);

/** The API server's price, which allows an expression two checks. */
const COST_OF_A_CHECK = 350_000;

/**
 * The value to bind to `authorizer`, which also gives `authorizer.requestResource`. The policy
 * needs `accessReviews` in its `access`, and evaluates inside `run.settle`.
 */
export function authorizerFor(cluster: Asker['cluster'], request: Request): Value {
  return AUTHORIZER.of({ cluster, user: () => request.userInfo, request });
}

function requestResource(asker: Asker, request: Request): Value {
  const { resource, subResource: subresource, namespace, name } = request;
  const attributes = { group: resource?.group, resource: resource?.resource, subresource };
  return RESOURCE_CHECK.of({ ...asker, attributes: { ...attributes, namespace, name } });
}

function serviceAccount({ cluster }: Asker, namespace: string, name: string): Value {
  if (!isDnsSubdomain(name)) fail('Invalid service account name');
  if (!isDnsLabel(namespace)) fail('Invalid service account namespace');
  const username = `system:serviceaccount:${namespace}:${name}`;
  const groups = ['system:serviceaccounts', `system:serviceaccounts:${namespace}`];
  return AUTHORIZER.of({ cluster, user: () => ({ username, groups }) });
}

function decide({ cluster, user }: Asker, question: AccessQuestion, run: Run): Value {
  const asking = user();
  const verdict = run.lookup(`authorizer ${JSON.stringify([asking, question])}`, async () => {
    if (cluster.reviewAccess) return cluster.reviewAccess(asking, question);
    if ('resourceAttributes' in question) {
      return { allowed: await cluster.can(asking, question.resourceAttributes) };
    }
    throw new Error('this cluster client cannot check access to a path');
  });
  run.charge(COST_OF_A_CHECK);
  return DECISION.of(verdict);
}

function narrowed({ value }: Opaque<Check<ResourceAttributes>>, more: object): Value {
  return RESOURCE_CHECK.of({ ...value, attributes: { ...value.attributes, ...more } });
}

const filled = (text: string, what: string) =>
  text.trim() === '' ? fail(`${what} must not be empty`) : text;

export const authorizer: Library = [
  method(
    'serviceAccount',
    [AUTHORIZER, 'string', 'string'],
    AUTHORIZER,
    ([{ value }, namespace, name]) => serviceAccount(value, namespace, name),
  ),
  method('path', [AUTHORIZER, 'string'], PATH_CHECK, ([{ value }, path]) =>
    PATH_CHECK.of({ ...value, attributes: { path: filled(path, 'path') } }),
  ),
  method('group', [AUTHORIZER, 'string'], GROUP_CHECK, ([{ value }, group]) =>
    GROUP_CHECK.of({ ...value, attributes: { group } }),
  ),
  method('resource', [GROUP_CHECK, 'string'], RESOURCE_CHECK, ([check, resource]) =>
    narrowed(check, { resource: filled(resource, 'resource') }),
  ),
  ...['subresource', 'namespace', 'name'].map((name) =>
    method(name, [RESOURCE_CHECK, 'string'], RESOURCE_CHECK, ([check, text]) =>
      narrowed(check, { [name]: text }),
    ),
  ),
  ...['fieldSelector', 'labelSelector'].map((name) =>
    method(name, [RESOURCE_CHECK, 'string'], RESOURCE_CHECK, ([check, rawSelector]) =>
      narrowed(check, { [name]: rawSelector ? { rawSelector } : undefined }),
    ),
  ),
  method('check', [PATH_CHECK, 'string'], DECISION, ([{ value }, verb], run) =>
    decide(value, { nonResourceAttributes: { ...value.attributes, verb } }, run),
  ),
  method('check', [RESOURCE_CHECK, 'string'], DECISION, ([{ value }, verb], run) =>
    decide(value, { resourceAttributes: { ...value.attributes, version: '*', verb } }, run),
  ),
  method('allowed', [DECISION], 'bool', ([{ value }]) => value.allowed),
  method('reason', [DECISION], 'string', ([{ value }]) => value.reason ?? ''),
  method('errored', [DECISION], 'bool', ([{ value }]) => Boolean(value.evaluationError)),
  method('error', [DECISION], 'string', ([{ value }]) => value.evaluationError ?? ''),
];
