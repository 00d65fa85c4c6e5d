import type * as z from 'zod/mini';
import { parseJson } from '../json/codec.ts';
import type { KubernetesObject } from '../kubernetes/resource.ts';
import { isOrdinaryReview } from './ordinary.ts';
import { type AdmissionReview, reviewSchema } from './schema.ts';
import { Refusal } from './status.ts';

/** Just under Lambda's 6 MiB event: an UPDATE of the largest object that etcd stores is 3 MiB. */
export const MAX_REVIEW_BYTES = 6_000_000;

/** Who makes a request, as the API server has authenticated them. */
export type UserInfo = AdmissionReview['request']['userInfo'];
export type AdmissionRequest = AdmissionReview['request'] & {
  /** Nobody sent it: it stands for an object as it is, as in an audit. No webhook call has this. */
  atRest?: true;
};
export type { AdmissionReview };

/** Decodes a request body, or throws a `Refusal` that says what is wrong with it. */
export function decodeReview(body: string): AdmissionReview {
  if (body.trim() === '') throw new Refusal(400, 'the body is empty; send an AdmissionReview');
  const parsed = parseBody(body);
  const review = isOrdinaryReview(parsed) ? parsed : bySchema(parsed);
  const { operation, object: sent } = review.request;
  if (!sent && operation !== 'DELETE') {
    throw new Refusal(400, `request.object is missing from this ${operation}`);
  }
  return review;
}

function bySchema(parsed: unknown): AdmissionReview {
  const result = reviewSchema.safeParse(parsed, { error: describeIssue });
  if (result.success) return result.data;
  const problems = result.error.issues
    .slice(0, 10)
    .map(({ path, message }) => `${path.join('.') || 'the body'} ${message}`);
  throw new Refusal(400, `the body is not an AdmissionReview: ${problems.join('; ')}`);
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
