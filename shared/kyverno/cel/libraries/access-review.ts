import * as z from 'zod/mini';
import { fail, type Run, type Value } from '../../../cel/index.ts';
import type { ClusterReader } from '../../../cluster/client.ts';
import { Unavailable } from '../../../errors/unavailable.ts';

const attributes = z.optional(z.record(z.string(), z.string()));

const reviewSchema = z.looseObject({
  spec: z.strictObject({
    user: z._default(z.string(), ''),
    uid: z.optional(z.string()),
    groups: z._default(z.array(z.string()), []),
    extra: z.optional(z.record(z.string(), z.array(z.string()))),
    resourceAttributes: attributes,
    nonResourceAttributes: attributes,
  }),
});

/** A SubjectAccessReview with its `status`. With `namespace`, it may ask about that one alone. */
export function reviewAccess(
  { cluster, namespace }: { readonly cluster: ClusterReader; readonly namespace?: string },
  body: unknown,
  run: Run,
): Value {
  const review = reviewSchema.safeParse(body).data ?? fail('that is not a SubjectAccessReview');
  const { user: username, resourceAttributes, nonResourceAttributes, ...identity } = review.spec;
  if (namespace !== undefined && resourceAttributes?.namespace !== namespace) {
    fail(`a policy of the namespace ${namespace} can ask about nothing outside it`);
  }
  const question =
    (resourceAttributes && { resourceAttributes }) ??
    (nonResourceAttributes && { nonResourceAttributes }) ??
    fail('a SubjectAccessReview needs resourceAttributes or nonResourceAttributes');
  const user = { username, ...identity };
  const status = run.lookup(JSON.stringify(['post', review.spec]), async () => {
    if (cluster.reviewAccess) return cluster.reviewAccess(user, question);
    if (resourceAttributes) return { allowed: await cluster.can(user, resourceAttributes) };
    throw new Unavailable('there is no cluster to ask about access to a path');
  });
  return { ...review, status: { ...status } } as Value;
}
