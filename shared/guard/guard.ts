import { parseJson, stringifyJson } from '../json/codec.ts';
import { jsonEqual, ownValue } from '../json/values.ts';
import { apiVersionOf, type KubernetesObject, type Resource } from '../kubernetes/resource.ts';
import { Namespace } from '../kubernetes/resources.ts';
import type { Log } from '../policy/context.ts';
import type { Policy } from '../policy/define.ts';
import type { ClusterPolicy } from '../policy/deployed.ts';
import { runMutators, runValidators } from '../simulator/admit.ts';
import { meetsConditions } from '../simulator/conditions.ts';
import { simulatedRequest } from '../simulator/request.ts';
import type { Result } from '../simulator/result.ts';
import type { Simulator } from '../simulator/simulator.ts';
import type { GuardClient } from './client.ts';
import { type GuardViolation, TerminalError } from './errors.ts';
import { type GuardedPolicy, guardedPolicy } from './policies.ts';
import { type AdmissionStatus, admittedCondition, sanitisedMessage } from './status.ts';

/** What `createGuard` takes. */
export interface GuardOptions<T extends KubernetesObject> {
  readonly resource: Resource<T>;
  /** By name. Mutators run in this order. */
  readonly policies?: Readonly<Record<string, Policy | GuardedPolicy>>;
  /** @default the condition `Admitted: False` */
  readonly status?: AdmissionStatus<T>;
  /** An annotation whose value `disabled` turns validation off for an object. @default none */
  readonly bypassAnnotation?: string;
  /** What policies see in `place`, and exemptions in `clusters`. */
  readonly place?: Simulator['place'];
  /** @default one line of JSON on standard error */
  readonly log?: Log;
}

export interface GuardInput<T> {
  /** As read from the cluster. Defaults, status and `resourceVersion` are updated in place. */
  readonly object: T;
  readonly client: GuardClient;
  /** True only in the one reconciler that owns writes to this object. */
  readonly applyChanges: boolean;
}

/** Tells the reconciler to stop here, and come back later. */
export interface Requeue {
  readonly requeueAfterMs: number;
}

/** Admits the objects of one kind, inside a reconciler. */
export interface Guard<T> {
  /** `undefined` means "go on". A `TerminalError` means "do not retry"; any other error, "retry". */
  ensureAdmitted(input: GuardInput<T>): Promise<Requeue | undefined>;
}

const AFTER_OWN_WRITE = { requeueAfterMs: 1000 };
const AWAITING_OWNER = { requeueAfterMs: 5000 };

/**
 * Runs a webhook's policies inside a reconciler, for objects that did not pass through it.
 * @example
 * const guard = createGuard({ resource: Database, policies: { defaults, limits } });
 * const requeue = await guard.ensureAdmitted({ object, client, applyChanges: true });
 * if (requeue) return requeue;
 */
export function createGuard<T extends KubernetesObject>(options: GuardOptions<T>): Guard<T> {
  const { resource, status = admittedCondition } = options;
  const policies = Object.entries(options.policies ?? {}).map(([name, entry]) =>
    guardedPolicy(name, entry, resource),
  );
  const validates = policies.some(({ bound }) => bound.policy.type === 'validator');
  const statusOf = { ...resource, subresource: 'status' };

  async function ensureAdmitted(input: GuardInput<T>) {
    const { object, client, applyChanges } = input;
    const { request, simulator, log } = prepare(object, client, policies, options);
    const mutation = await runMutators(simulator, request);
    violationsIn(mutation.results, log);
    if (jsonEqual(mutation.request.object, request.object))
      return validates ? validate(input) : undefined;
    for (const key of Object.keys(object)) Reflect.deleteProperty(object, key);
    Object.assign(object, mutation.request.object);
    if (!applyChanges) return AWAITING_OWNER;
    await write(resource, input);
    return AFTER_OWN_WRITE;
  }

  async function validate(input: GuardInput<T>) {
    const { object, client, applyChanges } = input;
    const { request, simulator, subject, log } = prepare(object, client, policies, options);
    const bypassed = isBypassed(object, options.bypassAnnotation, log);
    const results = bypassed ? [] : await runValidators(simulator, request);
    const violations = violationsIn(results, log);
    if (violations.length === 0) {
      const hadError = status.hasError(object);
      status.clear(object);
      if (applyChanges && hadError) await write(statusOf, input);
      return undefined;
    }
    log('the object is invalid', { violations });
    if (!applyChanges) return AWAITING_OWNER;
    status.record(object, sanitisedMessage(violations));
    await write(statusOf, input);
    throw new TerminalError(subject, violations);
  }

  return { ensureAdmitted };
}

async function write<T extends KubernetesObject>(
  target: Resource<T>,
  { object, client }: GuardInput<T>,
) {
  const { metadata } = await client.update(target, { ...object, ...typeOf(target) });
  // Without it, the reconciler's own next write would be a conflict.
  Object.assign(object.metadata, { resourceVersion: metadata.resourceVersion });
}

function prepare<T extends KubernetesObject>(
  stored: T,
  client: GuardClient,
  policies: readonly ClusterPolicy[],
  { resource, place, log: record = logToStderr }: GuardOptions<T>,
) {
  // The client library turns metadata into a class with dates, even that of a custom resource.
  const metadata = parseJson(stringifyJson(stored.metadata)) as T['metadata'];
  // The items of a list come without their type.
  const object = { ...stored, ...typeOf(resource), metadata };
  const request = simulatedRequest(object, { resources: [resource] });
  const { namespace, name } = metadata;
  const subject = `${resource.kind} ${namespace ? `${namespace}/` : ''}${name}`;
  const log: Log = (message, fields) => record(message, { object: subject, ...fields });
  const reader = 'get' in client ? client : undefined;
  const simulator: Simulator = {
    place: place ?? { deployment: 'guard', cluster: 'default' },
    policies,
    meetsConditions,
    log,
    requesterUnknown: true,
    connect: reader && (() => reader),
    async namespaceLabels(wanted) {
      const found = await reader?.get(Namespace, { name: wanted });
      return found && (found.metadata.labels ?? {});
    },
  };
  return { request, simulator, subject, log };
}

function typeOf(resource: Resource) {
  return { apiVersion: apiVersionOf(resource), kind: resource.kind };
}

/** Logs what does not block, and throws if a policy that fails closed gave no answer. */
function violationsIn(results: readonly Result[], log: Log): GuardViolation[] {
  const failed = results.find(({ failsClosed }) => failsClosed);
  if (failed) {
    const cause = failed.reason ?? failed.violations[0]?.message;
    throw new Error(`${failed.function} could not judge the object: ${cause}`);
  }
  for (const { function: name, verdict, violations, warnings, reason } of results) {
    if (verdict === 'warn') log('warning', { function: name, violations, warnings });
    if (verdict === 'skip') log('skipped', { function: name, reason });
  }
  return results
    .filter(({ verdict }) => verdict === 'deny')
    .flatMap(({ function: name, violations }) =>
      violations.map((violation) => ({ function: name, ...violation })),
    );
}

function isBypassed({ metadata }: KubernetesObject, key: string | undefined, log: Log): boolean {
  const value = key && ownValue(metadata.annotations, key);
  if (!value || value === 'enabled') return false;
  const bypassed = value === 'disabled';
  const effect = bypassed ? 'turns validation off' : 'is ignored; set it to enabled or disabled';
  log('warning', { warnings: [`the annotation ${key} ${effect}`] });
  return bypassed;
}

const logToStderr: Log = (message, fields) => {
  process.stderr.write(`${stringifyJson({ message, ...fields })}\n`);
};
