import { isOwnFunction } from '../cluster/identity.ts';
import { jsonEqual } from '../json/values.ts';
import { isSameKind, type KubernetesObject } from '../kubernetes/resource.ts';
import { Namespace } from '../kubernetes/resources.ts';
import type { Target } from '../policy/bind.ts';
import { covers, isSecret } from '../policy/scope.ts';
import { type AdmissionRequest, subjectOf } from '../review/request.ts';
import type { Write } from './message.ts';

/** What the waker knows of a job. It holds none of the job's code. */
export interface WokenJob {
  readonly name: string;
  /** Those in which it is on. */
  readonly clusters: readonly string[];
  readonly targets: readonly Target[];
  readonly sendSecrets: boolean;
}

/** Only the names of some kinds, such as a Role, can be longer. */
const LONGEST_NAME = 253;

/**
 * The write that a request would make, or why it wakes nothing. The webhook's rules and conditions
 * say most of this too, but they can be stale.
 */
export function writeIn(
  request: AdmissionRequest,
  job: WokenJob,
  deployment: string,
): { write: Write; reason?: undefined } | { write?: undefined; reason: string } {
  const { operation, kind, userInfo } = request;
  const target = job.targets.find(
    (one) => covers(one, request) && one.operations.includes(operation),
  );
  if (!target || operation === 'CONNECT')
    return { reason: `the job is not woken by this ${operation}` };
  if (isSecret(kind) && !job.sendSecrets) return { reason: 'sendSecrets is not set' };
  if (request.dryRun) return { reason: 'it is a dry run' };
  if (isOwnFunction(userInfo, deployment, job.name)) return { reason: "it is the job's own write" };
  if (changesNothing(request)) return { reason: 'it changes nothing' };
  return { write: describeWrite(request, operation, target) };
}

/** The API server stores no such update, so a pass would wait for it in vain. */
function changesNothing({ operation, object, oldObject }: AdmissionRequest): boolean {
  const content = (sent?: Partial<KubernetesObject> | null) => ({
    ...sent,
    metadata: { ...sent?.metadata, managedFields: null },
  });
  return operation === 'UPDATE' && jsonEqual(content(object), content(oldObject));
}

function describeWrite(
  request: AdmissionRequest,
  operation: Write['operation'],
  target: Target,
): Write {
  const { resource, subResource, oldObject } = request;
  // A subresource may send a kind of its own, such as Scale, and changes the object that it is of.
  const { group, version, kind } = subResource && target.kind !== '*' ? target : request.kind;
  const isNamespace = isSameKind({ group, version, kind }, Namespace);
  return {
    operation: subResource ? 'UPDATE' : operation,
    group: bounded(group),
    version: bounded(version),
    kind: bounded(kind),
    plural: bounded(resource?.resource ?? target.plural),
    namespace: isNamespace ? undefined : bounded(request.namespace) || undefined,
    // The request has none for a generated name, or for each object of a deleted collection.
    name: bounded(request.name || subjectOf(request).metadata?.name),
    replaces: bounded(oldObject?.metadata?.resourceVersion) || undefined,
  };
}

/** Measured as it will be sent, with its escapes. */
function bounded(text: unknown): string {
  if (typeof text !== 'string') return '';
  return Buffer.byteLength(JSON.stringify(text)) <= LONGEST_NAME + '""'.length ? text : '';
}
