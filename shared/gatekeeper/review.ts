// What a template is shown of a request: `input.review` in Rego, and `request` in CEL.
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

/** Only of the latest request: in one lasting WeakMap, each object would outlive a minor collection. */
let latest: { readonly context: Context; readonly reviews: WeakMap<object, Review> } | undefined;

/** Constraints that are shown the same get the very same review, which is then converted once. */
export function reviewOf(
  candidate: Candidate,
  context: Context,
  shows: Shown,
): Review | Promise<Review> {
  if (!latest || !isSameRequest(latest.context, context)) {
    latest = { context, reviews: new WeakMap() };
  }
  const known = latest.reviews.get(candidate.object);
  const review = known ?? plainReviewOf(candidate, context);
  if (!known) latest.reviews.set(candidate.object, review);
  const isPlain = !shows.userInfo && !shows.namespaceObject;
  return isPlain ? review : extended(review, candidate, context, shows);
}

/** A policy may have its own `request`, and those of one call have the very same members. */
function isSameRequest(left: Context, right: Context): boolean {
  if (left.oldObject !== right.oldObject) return false;
  if (left.request === right.request) return true;
  const keys = Object.keys(left.request) as (keyof Context['request'])[];
  return (
    keys.length === Object.keys(right.request).length &&
    keys.every((key) => key === 'userInfo' || left.request[key] === right.request[key])
  );
}

function plainReviewOf(candidate: Candidate, context: Context): Review {
  const { object, namespace } = candidate;
  return {
    uid: '',
    object,
    oldObject: null,
    options: null,
    userInfo: {},
    ...detailsOf(candidate, context),
    ...(namespace && { namespace }),
  };
}

async function extended(
  review: Review,
  { namespace, source }: Candidate,
  { request, cluster }: Context,
  shows: Shown,
): Promise<Review> {
  return {
    ...review,
    // Copying the requester counts as a read, which keeps the verdict out of every audit.
    ...(shows.userInfo && source === 'Original' && { userInfo: statedIn(request.userInfo) }),
    ...(shows.namespaceObject && {
      namespaceObject: namespace ? await namespaceReader(cluster)(namespace) : null,
    }),
  };
}

/** What is generated or stored came with no request, so it has no operation. */
function detailsOf({ object, source }: Candidate, { request, oldObject }: Context) {
  const { userInfo: _, namespace: __, atRest, ...sent } = request;
  if (source === 'Original' && !atRest) {
    const own = { operation: sent.operation, oldObject: oldObject ?? null };
    return Object.assign(statedIn(sent), own);
  }
  const { name } = object.metadata;
  return { ...statedIn({ name }), operation: '', kind: kindOf(object), resource: NO_RESOURCE };
}

/** Gatekeeper leaves out the fields that are empty, and Rego can tell. */
function statedIn(fields: object): Record<string, unknown> {
  const stated: Record<string, unknown> = {};
  for (const [key, value] of Object.entries(fields)) {
    if (Array.isArray(value) ? value.length > 0 : (value ?? '') !== '') stated[key] = value;
  }
  return stated;
}
