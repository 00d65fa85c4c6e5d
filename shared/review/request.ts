import * as z from 'zod/mini';
import { parseJson } from '../json/codec.ts';
import { isRecord } from '../json/values.ts';
import type { KubernetesObject } from '../kubernetes/resource.ts';
import { Refusal } from './status.ts';

/** Just under Lambda's 6 MiB event: an UPDATE of the largest object that etcd stores is 3 MiB. */
export const MAX_REVIEW_BYTES = 6_000_000;

const text = z.optional(z.string());
const group = z._default(z.string(), '');
const kind = z.object({ group, version: z.string(), kind: z.string() });
const resource = z.object({ group, version: z.string(), resource: z.string() });
// Passed through as it came: a schema would drop the fields that it does not know.
const object = z.nullish(z.custom<Partial<KubernetesObject>>(isRecord));

const userInfo = z.object({
  username: z._default(z.string(), ''),
  uid: text,
  groups: z._default(z.array(z.string()), []),
  extra: z.optional(z.record(z.string(), z.nullable(z.array(z.string())))),
});

const request = z.object({
  uid: z.string().check(z.minLength(1)),
  operation: z.enum(['CREATE', 'UPDATE', 'DELETE', 'CONNECT']),
  kind,
  resource: z.optional(resource),
  subResource: text,
  requestKind: z.nullish(kind),
  requestResource: z.nullish(resource),
  requestSubResource: text,
  name: text,
  namespace: text,
  userInfo: z.prefault(userInfo, {}),
  object,
  oldObject: object,
  options: z.nullish(z.custom<Record<string, unknown>>(isRecord)),
  dryRun: z.nullish(z.boolean()),
});

const review = z.object({
  apiVersion: z.enum(['admission.k8s.io/v1', 'admission.k8s.io/v1beta1']),
  kind: z.literal('AdmissionReview'),
  request,
});

/** Who makes a request, as the API server has authenticated them. */
export type UserInfo = z.output<typeof userInfo>;
export type AdmissionRequest = z.output<typeof request> & {
  /** Nobody sent it: it stands for an object as it is, as in an audit. No webhook call has this. */
  atRest?: true;
};
export type AdmissionReview = z.output<typeof review>;

/** Decodes a request body, or throws a `Refusal` that says what is wrong with it. */
export function decodeReview(body: string): AdmissionReview {
  if (body.trim() === '') throw new Refusal(400, 'the body is empty; send an AdmissionReview');
  const parsed = parseBody(body);
  // Options slow every parse down, so they are passed only to explain a failure.
  const quick = review.safeParse(parsed);
  const result = quick.success ? quick : review.safeParse(parsed, { error: describeIssue });
  if (!result.success) {
    const problems = result.error.issues
      .slice(0, 10)
      .map(({ path, message }) => `${path.join('.') || 'the body'} ${message}`);
    throw new Refusal(400, `the body is not an AdmissionReview: ${problems.join('; ')}`);
  }
  const { operation, object: sent } = result.data.request;
  if (!sent && operation !== 'DELETE') {
    throw new Refusal(400, `request.object is missing from this ${operation}`);
  }
  return result.data;
}

function parseBody(body: string): unknown {
  try {
    return parseJson(body);
  } catch (error) {
    throw new Refusal(400, `the body cannot be read: ${(error as Error).message}`);
  }
}

function describeIssue(issue: z.core.$ZodRawIssue): string {
  if (issue.input === undefined || issue.input === null) return 'is missing';
  if (issue.code === 'invalid_value') return `must be ${issue.values.join(' or ')}`;
  if (issue.code === 'too_small') return 'is empty';
  return `must be of type ${issue.code === 'invalid_type' ? issue.expected : 'object'}`;
}

/** The object to judge. A DELETE has it in `oldObject`, and on old servers nowhere. */
export function subjectOf(sent: AdmissionRequest): Partial<KubernetesObject> {
  const present = sent.operation === 'DELETE' ? sent.oldObject : sent.object;
  return present ?? { metadata: { name: sent.name, namespace: sent.namespace } };
}

/** For messages and logs: the name or, before one has been generated, its prefix. */
export function nameOf(sent: AdmissionRequest): string {
  const { metadata } = subjectOf(sent);
  return sent.name || metadata?.name || metadata?.generateName || '';
}
