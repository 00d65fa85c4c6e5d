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
import type { Decision } from './decision.ts';
import { after, type Eventual } from './eventual.ts';
import { Findings } from './findings.ts';
import { type Requester, watchRequester } from './requester.ts';

export interface Surroundings {
  readonly place: Place;
  readonly mode: Mode;
  readonly deadline: Deadline;
  readonly cluster: ClusterReader;
  readonly log: Log;
  /** Whether the decision says if the policy read who is asking. */
  readonly watchesRequester: boolean;
}

type Context = ValidateContext<KubernetesObject, unknown>;

const DEADLINE = Symbol('deadline');

/** Most policies never ask for their signal, so it is made when it is read. */
class WithSignal {
  readonly [DEADLINE]: Deadline;

  constructor(deadline: Deadline) {
    this[DEADLINE] = deadline;
  }

  get signal(): AbortSignal {
    return this[DEADLINE].signal;
  }
}

const OWN_SIGNAL = {
  ...Object.getOwnPropertyDescriptor(WithSignal.prototype, 'signal'),
  enumerable: true,
};

type Filling = { -readonly [Key in keyof Context]: Context[Key] };

/**
 * Calls the author's code once, and decides as `enforce` would without ratcheting. A folder has this
 * done for each of its policies in every call, so it spreads no objects, which is slow.
 */
export function evaluate(
  { policy, params, workloadKinds, declaration }: BoundPolicy,
  request: AdmissionRequest,
  { place, mode, deadline, cluster, log, watchesRequester }: Surroundings,
): Eventual<Decision> {
  const object = complete(subjectOf(request), request);
  const draft = policy.type === 'mutator' ? draftOf(object) : undefined;
  const { userInfo } = request;
  const requester = watchesRequester ? watchRequester(userInfo) : undefined;
  // A folder's engine is our own code, and can do without what is costly to offer an author.
  const isEngine = declaration.origin !== undefined;
  const sharesDetails = isEngine && !watchesRequester;
  const findings = new Findings();
  const context = new WithSignal(deadline) as WithSignal & Filling;
  context.object = draft?.object ?? object;
  // A copy, since a part of the params that is put into one draft must not carry its edits on.
  context.params = draft ? copyPlainParts(params) : params;
  context.oldObject = request.oldObject ? complete(request.oldObject, request) : undefined;
  context.name = nameOf(request);
  context.namespace = request.namespace || undefined;
  context.request = sharesDetails
    ? sharedDetailsOf(request)
    : detailsOf(request, requester?.userInfo);
  context.place = place;
  context.mode = mode;
  context.cluster = cluster;
  context.workloadKinds = workloadKinds;
  context.remainingMs = deadline.remainingMs;
  context.log = requester ? unwatched(log, requester) : log;
  context.warn = findings.warn;
  context.skip = findings.skip;
  if (policy.type === 'validator') context.deny = findings.deny;
  // So that a copy of the context has it too.
  if (!isEngine) Object.defineProperty(context, 'signal', OWN_SIGNAL);
  const work = () =>
    policy.type === 'validator' ? policy.validate(context) : policy.mutate(context);
  // With `run`, a denial in a quick promise that the author forgot to await still counts.
  return after(isEngine ? deadline.start(work) : deadline.run(work), () => {
    const decision = findings.toDecision();
    if (draft) Object.assign(decision, changesIn(draft.result(), object, request));
    if (requester?.wasRead) decision.readRequester = true;
    return decision;
  });
}

/** What is read only to be logged plays no part in the verdict. */
function unwatched(log: Log, requester: Requester): Log {
  return (...line) => {
    const { wasRead } = requester;
    log(...line);
    requester.wasRead = wasRead;
  };
}

const DETAILS = new WeakMap<AdmissionRequest, Context['request']>();

/** Validators of a folder are given one and the same request, and edit nothing. */
function sharedDetailsOf(request: AdmissionRequest): Context['request'] {
  const known = DETAILS.get(request);
  if (known) return known;
  const details = detailsOf(request);
  DETAILS.set(request, details);
  return details;
}

/** With a copy of the user, whom the log names after the policy has run. */
function detailsOf(
  request: AdmissionRequest,
  userInfo = { ...request.userInfo },
): Context['request'] {
  const details: Record<string, unknown> = {};
  for (const key of Object.keys(request) as (keyof AdmissionRequest)[]) {
    if (key !== 'uid' && key !== 'object' && key !== 'oldObject') details[key] = request[key];
  }
  details.userInfo = userInfo;
  return details as Context['request'];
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
