import * as z from 'zod/mini';
import { isRecord } from '../json/values.ts';
import type { KubernetesObject } from '../kubernetes/resource.ts';

export const OPERATIONS = ['CREATE', 'UPDATE', 'DELETE', 'CONNECT'] as const;
export const REVIEW_VERSIONS = ['admission.k8s.io/v1', 'admission.k8s.io/v1beta1'] as const;

/** Made when it is first used, which in most functions is never. */
export const reviewSchema = z.lazy(() => {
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
    operation: z.enum(OPERATIONS),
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

  return z.object({
    apiVersion: z.enum(REVIEW_VERSIONS),
    kind: z.literal('AdmissionReview'),
    request,
  });
});

export type AdmissionReview = z.output<typeof reviewSchema>;
