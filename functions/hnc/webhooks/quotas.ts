import {
  accessReviews,
  defineValidator,
  jsonEqual,
  type KubernetesObject,
  type Permission,
  type Resource,
  ResourceQuota,
  type ValidateContext,
} from '../../../shared/index.ts';
import { API_SERVER_USER } from '../../../shared/policy/unsent.ts';
import { crdsFor, QUOTAS_ARE_OFF } from '../api/crds.ts';
import { concernsQuota } from '../api/filters.ts';
import { COUNTER_NAME } from '../api/keys.ts';
import { HierarchicalResourceQuota, type Quota, quotaSpec } from '../api/kinds.ts';
import { hncParams, type Params } from '../api/params.ts';
import { type Counter, CounterStatus } from '../quota/counters.ts';
import { faultOfLimit, MOST_LIMITS } from '../quota/limits.ts';
import { denyMalformed, excluded, unlessBypassed } from './review.ts';
import { judgeUsage } from './usage.ts';

const COUNTER_WRITES: Resource[] = [
  { ...ResourceQuota, operations: ['CREATE', 'UPDATE', 'DELETE'] },
  { ...CounterStatus, operations: ['UPDATE'] },
];

const ACCESS: Permission[] = [
  { resource: HierarchicalResourceQuota, verbs: ['list'] },
  { resource: ResourceQuota, verbs: ['list'] },
  accessReviews,
];

export const quotas = defineValidator({
  description: 'Holds a subtree to its hierarchical quotas, and guards what counts for them.',
  params: hncParams,
  ignoresFinalizers: true,
  on: ({ quotas }): Resource[] => [HierarchicalResourceQuota, ...(quotas ? COUNTER_WRITES : [])],
  includeExemptNamespaces: true,
  includeApiServer: ({ quotas }) => quotas,
  matchConditions: [concernsQuota],
  // Every Pod under a quota depends on this call. Without it each namespace still has its counter.
  failurePolicy: 'Ignore',
  // The API server has five workers for all quota checks, and gives each check ten seconds.
  timeoutSeconds: 3,
  deadlineShare: 0.7,
  prerequisites: crdsFor,
  access: ({ quotas }) => (quotas ? ACCESS : []),
  async validate(context) {
    const { request, name, params, warn, skip } = context;
    if (request.kind.kind === HierarchicalResourceQuota.kind) {
      if (!params.quotas) return warn(`${name} limits nothing; ${QUOTAS_ARE_OFF}`);
      return judgeQuota(context);
    }
    if (name !== COUNTER_NAME) return skip('the ResourceQuota counts for no hierarchical quota');
    // Ahead of the bypass, since the API server is a member of system:masters.
    if (request.userInfo.username === API_SERVER_USER) {
      return judgeUsage(context as ValidateContext<Counter, Params>);
    }
    return guardCounter(context);
  },
});

const judgeQuota = unlessBypassed<Quota>(async (review) => {
  const { object, oldObject, namespace = '', scope, deny } = review;
  if (oldObject && jsonEqual(oldObject.spec, object.spec)) return;
  if (denyMalformed(review, quotaSpec)) return;
  if (!scope.manages(namespace)) deny('metadata.namespace', excluded(namespace));
  const entries = Object.entries(object.spec?.hard ?? {});
  if (entries.length > MOST_LIMITS) {
    const message = `has ${entries.length} limits; keep at most ${MOST_LIMITS}`;
    return deny('spec.hard', message, { code: 422 });
  }
  for (const [resource, value] of entries) {
    const fault = faultOfLimit(resource, value);
    if (fault) deny(`spec.hard[${resource}]`, fault, { code: 422 });
  }
});

/** Kubernetes' controllers go by many names, but no tenant may do what they do in every namespace. */
const guardCounter = unlessBypassed<KubernetesObject>(async ({ request, cluster, deny }) => {
  const action = {
    verb: request.operation.toLowerCase(),
    resource: ResourceQuota.plural,
    subresource: request.subResource,
  };
  if (await cluster.can(request.userInfo, action)) return;
  deny(
    'metadata.name',
    `"${COUNTER_NAME}" counts this namespace's use for hierarchical quotas; change those, or write a ResourceQuota of another name`,
  );
});
