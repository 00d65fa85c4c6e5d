import type { ClusterReader } from '../cluster/client.ts';
import { isPlainObject } from '../json/values.ts';
import { apiVersionOf, type KubernetesObject } from '../kubernetes/resource.ts';
import type { Place } from '../naming/place.ts';
import { derivePatch } from '../patch/derive-patch.ts';
import { draftOf } from '../patch/draft.ts';
import { type AdmissionRequest, nameOf, subjectOf } from '../review/request.ts';
import type { BoundPolicy, Mode } from './bind.ts';
import type { Log, ValidateContext } from './context.ts';
import type { Deadline } from './deadline.ts';
import { type Decision, decide, type Violation } from './decision.ts';
import { watchRequester } from './requester.ts';

export interface Surroundings {
  readonly place: Place;
  readonly mode: Mode;
  readonly deadline: Deadline;
  readonly cluster: ClusterReader;
  readonly log: Log;
}

/** Calls the author's code once, and decides as `enforce` would without ratcheting. */
export async function evaluate(
  { policy, params, workloadKinds }: BoundPolicy,
  request: AdmissionRequest,
  { place, mode, deadline, cluster, log }: Surroundings,
): Promise<Decision> {
  const violations: Violation[] = [];
  const warnings: string[] = [];
  let skipped: string | undefined;
  const { uid: _uid, object: _object, oldObject, userInfo, ...details } = request;
  const object = complete(subjectOf(request), request);
  const requester = watchRequester(userInfo);
  const context = {
    oldObject: oldObject ? complete(oldObject, request) : undefined,
    name: nameOf(request),
    namespace: request.namespace || undefined,
    request: { ...details, userInfo: requester.userInfo },
    place,
    mode,
    cluster,
    workloadKinds,
    signal: deadline.signal,
    remainingMs: deadline.remainingMs,
    warn: (message: string) => void warnings.push(String(message)),
    skip(reason: string) {
      skipped = String(reason);
    },
    log(...line: Parameters<Log>) {
      // What is read only to be logged plays no part in the verdict.
      const { wasRead } = requester;
      log(...line);
      requester.wasRead = wasRead;
    },
  };
  const decision = (changes?: Partial<Decision>) =>
    decide(violations.length > 0 ? 'deny' : 'allow', {
      violations,
      warnings,
      ...(skipped && { reason: skipped }),
      ...changes,
      ...(requester.wasRead && { readRequester: true }),
    });

  if (policy.type === 'validator') {
    const deny: ValidateContext<unknown, unknown>['deny'] = (field, message, options) => {
      violations.push({ field: String(field), message: String(message), ...options });
    };
    await deadline.run(() => policy.validate({ ...context, object, params, deny }));
    return decision();
  }
  const draft = draftOf(object);
  // A copy, since a part of the params that is put into one draft must not carry its edits on.
  await deadline.run(() =>
    policy.mutate({ ...context, object: draft.object, params: copyPlainParts(params) }),
  );
  return decision(changesIn(draft.result(), object, request));
}

function changesIn(mutated: object, given: object, request: AdmissionRequest): Partial<Decision> {
  // The API server fails the whole request on a patch to either, even under `Ignore`.
  if (request.operation === 'DELETE' || request.operation === 'CONNECT') return {};
  const patch = derivePatch(given, mutated);
  if (patch.length === 0) return {};
  // A patch applies to the object as it was sent, which may lack what `complete` added.
  return {
    mutated,
    patch: given === request.object ? patch : derivePatch(request.object, mutated),
  };
}

/** A schema may have turned a param into a RegExp or a Set, and those stay as they are. */
function copyPlainParts(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(copyPlainParts);
  if (!isPlainObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, member]) => [key, copyPlainParts(member)]),
  );
}

/** Makes the types true: policies may rely on `apiVersion`, `kind` and `metadata`. */
function complete(object: Partial<KubernetesObject>, { kind }: AdmissionRequest): KubernetesObject {
  if (object.apiVersion && object.kind && object.metadata) return object as KubernetesObject;
  return {
    apiVersion: apiVersionOf(kind),
    kind: kind.kind,
    ...object,
    metadata: object.metadata ?? {},
  };
}
