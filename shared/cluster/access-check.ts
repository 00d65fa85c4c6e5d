import type { SelfSubjectAccessReview } from 'kubernetes-types/authorization/v1.js';
import { describeError } from '../errors/describe.ts';
import { callApi } from './api.ts';
import { describeAction, type Permission } from './permissions.ts';
import type { Transport } from './transport.ts';

/** What stands between a function and the access that it declares; nothing if all is well. */
export async function findAccessProblems(
  transport: Transport,
  permissions: readonly Permission[],
  signal: AbortSignal,
): Promise<string[]> {
  const actions = permissions.flatMap(({ verbs, names, ...rest }) =>
    verbs.map((verb) => ({ ...rest, verb, name: names?.[0] })),
  );
  const check = async (action: (typeof actions)[number]) => {
    const { resource, ...attributes } = action;
    const { group, plural, subresource } = resource;
    const review = await callApi<SelfSubjectAccessReview>(transport, signal, {
      method: 'POST',
      path: '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews',
      purpose: 'review own access',
      repeatable: true,
      body: {
        spec: { resourceAttributes: { ...attributes, group, resource: plural, subresource } },
      },
    });
    return review.status?.allowed ? [] : [`it may not ${describeAction(action)}`];
  };
  return Promise.all(actions.map(check)).then(
    (problems) => problems.flat(),
    (error: unknown) => [describeError(error)],
  );
}
