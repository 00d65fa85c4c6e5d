import type { ClusterReader } from '../cluster/client.ts';
import { onDemand } from '../json/on-demand.ts';
import { isPlainObject } from '../json/values.ts';
import { apiVersionOf, type KubernetesObject } from '../kubernetes/resource.ts';
import type { Place } from '../naming/place.ts';
import { derivePatch, type PatchOperation } from '../patch/derive-patch.ts';
import { draftOf } from '../patch/draft.ts';
import { type AdmissionRequest, nameOf, subjectOf } from '../review/request.ts';
import type { BoundPolicy } from './bind.ts';
import type { Log, ValidateContext } from './context.ts';
import { type Deadline, SIGNAL } from './deadline.ts';
import type { Violation } from './decision.ts';

export interface Surroundings {
  readonly place: Place;
  readonly deadline: Deadline;
  readonly cluster: ClusterReader;
  readonly log: Log;
}

/** What the author's code said, before any mode or failure policy is applied. */
export interface Findings {
  readonly violations: Violation[];
  readonly warnings: string[];
  patch: PatchOperation[];
  mutated?: object;
  /** The policy looked at who is asking, so its verdict is not about the object alone. */
  readRequester: boolean;
}

const USER_INFO = onDemand('userInfo');

/** Calls the author's code once. */
export async function evaluate(
  { policy, params }: BoundPolicy,
  request: AdmissionRequest,
  { place, deadline, cluster, log }: Surroundings,
): Promise<Findings> {
  const findings: Findings = { violations: [], warnings: [], patch: [], readRequester: false };
  const { uid: _uid, object: _object, oldObject, userInfo, ...details } = request;
  const object = complete(subjectOf(request), request);
  const contextWith = <Own extends object>(own: Own) =>
    SIGNAL.addTo(
      {
        oldObject: oldObject ? complete(oldObject, request) : undefined,
        name: nameOf(request),
        namespace: request.namespace || undefined,
        request: USER_INFO.addTo(details, () => {
          findings.readRequester = true;
          return userInfo;
        }),
        place,
        cluster,
        remainingMs: deadline.remainingMs,
        log,
        warn: (message: string) => void findings.warnings.push(String(message)),
        ...own,
      },
      () => deadline.signal,
    );

  if (policy.type === 'validator') {
    const deny: ValidateContext<unknown, unknown>['deny'] = (field, message, options) => {
      findings.violations.push({ field: String(field), message: String(message), ...options });
    };
    await deadline.run(() => policy.validate(contextWith({ object, params, deny })));
    return findings;
  }
  const draft = draftOf(object);
  // A copy, since a part of the params that is put into one draft must not carry its edits on.
  await deadline.run(() =>
    policy.mutate(contextWith({ object: draft.object, params: copyPlainParts(params) })),
  );
  return Object.assign(findings, changesIn(draft.result(), object, request));
}

function changesIn(mutated: object, given: object, request: AdmissionRequest): Partial<Findings> {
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
