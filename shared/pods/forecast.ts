import { ownValue } from '../json/values.ts';
import { apiVersionOf, isSameKind, type KubernetesObject } from '../kubernetes/resource.ts';
import { Pod } from '../kubernetes/resources.ts';
import type { BoundPolicy } from '../policy/bind.ts';
import { countOf, shortened } from '../policy/bounds.ts';
import { type Decision, describeViolation } from '../policy/decision.ts';
import type { Eventual } from '../policy/eventual.ts';
import { conditionsOnObject, mayRatchet } from '../policy/ratchet.ts';
import { type RunOptions, runPolicy } from '../policy/run-policy.ts';
import { matchesOwnLabels } from '../policy/selectors.ts';
import { CONTROLLER_USER_PREFIX } from '../policy/unsent.ts';
import { type AdmissionRequest, nameOf } from '../review/request.ts';
import { requestFor } from '../review/request-for.ts';
import { isManagedWorkload } from './ownership.ts';
import { templateOf } from './pod-view.ts';

/** Which controller creates a kind's Pods, and what it adds to the workload's name. */
const MAKERS: Record<string, readonly [controller: string, suffix: string]> = {
  StatefulSet: ['statefulset-controller', '0'],
  DaemonSet: ['daemon-set-controller', 'xxxxx'],
  Job: ['job-controller', 'xxxxx'],
  CronJob: ['job-controller', '00000000-xxxxx'],
  ReplicationController: ['replication-controller', 'xxxxx'],
  ReplicaSet: ['replicaset-controller', 'xxxxx'],
};
const THROUGH_A_REPLICA_SET = ['replicaset-controller', 'xxxxxxxxxx-xxxxx'] as const;

/**
 * `runPolicy`, with a warning for a workload that passes by ratcheting or by an exemption when its
 * Pods will not. They are refused to a controller, where nobody is looking.
 */
export function runWithForecast(
  bound: BoundPolicy,
  request: AdmissionRequest,
  options: RunOptions,
): Eventual<Decision> {
  const canExcuse = mayRatchet(bound, request) || bound.exemptions.length > 0;
  return (canExcuse ? runAndForecast : runPolicy)(bound, request, options);
}

async function runAndForecast(
  bound: BoundPolicy,
  request: AdmissionRequest,
  options: RunOptions,
): Promise<Decision> {
  const endsAt = performance.now() + Math.min(options.deadlineMs ?? Infinity, bound.deadlineMs);
  const decision = await runPolicy(bound, request, options);
  const isExcused = decision.tolerated || decision.verdict === 'exempt';
  const enforces = bound.policy.type === 'validator' && (options.mode ?? 'enforce') === 'enforce';
  const pod = isExcused && enforces && firstPodOf(bound, request);
  if (!pod || !isSent(bound, pod, options)) return decision;

  const deadlineMs = endsAt - performance.now();
  const { violations } = await runPolicy(bound, pod, { ...options, deadlineMs, log() {} });
  const [first] = violations;
  if (!first) return decision;
  const more = countOf(violations) - 1;
  const forecast = shortened(
    `${options.place.function} will refuse the new Pods of this ${request.kind.kind}, unless a mutator repairs them; fix its template, or exempt its Pods. ${describeViolation(first)}${more > 0 ? ` (and ${more} more)` : ''}`,
  );
  return { ...decision, forecast };
}

function firstPodOf(bound: BoundPolicy, request: AdmissionRequest): AdmissionRequest | undefined {
  const { kind, subResource, namespace } = request;
  if (!request.object?.metadata || subResource || isSameKind(kind, Pod)) return undefined;
  const { metadata } = request.object;
  const object = { ...request.object, apiVersion: apiVersionOf(kind), kind: kind.kind, metadata };
  const template = templateOf(object, bound.workloadKinds)?.template;
  if (!template || metadata.deletionTimestamp) return undefined;
  if (isManagedWorkload({ object, oldObject: undefined })) return undefined;
  const [controller, suffix] = ownValue(MAKERS, kind.kind) ?? THROUGH_A_REPLICA_SET;
  const pod: KubernetesObject & typeof template = {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { ...template.metadata, name: `${nameOf(request)}-${suffix}`, namespace },
    spec: template.spec,
  };
  const groups = [
    'system:serviceaccounts',
    'system:serviceaccounts:kube-system',
    'system:authenticated',
  ];
  const user = { username: `${CONTROLLER_USER_PREFIX}${controller}`, groups };
  return requestFor(pod, { resources: [Pod], user });
}

function isSent(bound: BoundPolicy, pod: AdmissionRequest, options: RunOptions): boolean {
  const policy = { bound, filter: options.filter ?? {} };
  return (
    matchesOwnLabels(policy, pod) &&
    options.meetsConditions?.(conditionsOnObject(policy), pod) !== false
  );
}
