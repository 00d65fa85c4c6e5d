// What a template is shown of a request: `input.review` in Rego, and `request` in CEL.
import { jsonEqual } from '../json/values.ts';
import { type KubernetesObject, kindOf } from '../kubernetes/resource.ts';
import type { ValidateContext } from '../policy/context.ts';
import type { Candidate } from './match.ts';
import { namespaceReader } from './namespaces.ts';

export type Context = ValidateContext<KubernetesObject, unknown>;

/** The parts of a review that cost something, and that a template is shown only if it reads them. */
export interface Shown {
  readonly userInfo: boolean;
  readonly namespaceObject: boolean;
}

export type Review = Record<string, unknown> & {
  readonly operation: string;
  readonly namespace?: string;
  readonly object: KubernetesObject;
  readonly oldObject: KubernetesObject | null;
};

const NO_RESOURCE = { group: '', version: '', resource: '' };
const LATEST = new WeakMap<object, Review>();

/** Constraints that are shown the same get the very same review, which is then converted once. */
export async function reviewOf(
  candidate: Candidate,
  context: Context,
  shows: Shown,
): Promise<Review> {
  const { object, namespace, source } = candidate;
  const { userInfo } = context.request;
  const review: Review = {
    uid: '',
    object,
    oldObject: null,
    options: null,
    ...detailsOf(candidate, context),
    ...(namespace && { namespace }),
    // Copying the requester counts as a read, which keeps the verdict out of every audit.
    userInfo: shows.userInfo && source === 'Original' ? statedIn(userInfo) : {},
    ...(shows.namespaceObject && {
      namespaceObject: namespace ? await namespaceReader(context.cluster)(namespace) : null,
    }),
  };
  const latest = LATEST.get(object);
  if (latest && jsonEqual(latest, review)) return latest;
  LATEST.set(object, review);
  return review;
}

/** What is generated or stored came with no request, so it has no operation. */
function detailsOf({ object, source }: Candidate, { request, oldObject }: Context) {
  const { userInfo: _, namespace: __, atRest, ...sent } = request;
  if (source === 'Original' && !atRest) {
    return { ...statedIn(sent), operation: sent.operation, oldObject: oldObject ?? null };
  }
  const { name } = object.metadata;
  return { ...statedIn({ name }), operation: '', kind: kindOf(object), resource: NO_RESOURCE };
}

/** Gatekeeper leaves out the fields that are empty, and Rego can tell. */
function statedIn(fields: object): Record<string, unknown> {
  const isEmpty = (value: unknown) => (Array.isArray(value) ? !value.length : (value ?? '') === '');
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => !isEmpty(value)));
}
