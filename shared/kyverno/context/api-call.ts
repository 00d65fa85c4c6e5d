import type { SubjectAccessReviewSpec } from 'kubernetes-types/authorization/v1.js';
import { Unavailable } from '../../errors/unavailable.ts';
import { apiVersionOf, type Resource } from '../../kubernetes/resource.ts';
import type { ApiCall } from '../model/context-entry.ts';
import { RuleError } from '../model/result.ts';
import type { Review } from '../model/review.ts';
import { textOf } from '../values/scalars.ts';
import { compileValue } from '../variables/substitute.ts';
import type { Render } from '../variables/template.ts';
import { compileUrlPath, type Located } from './url-path.ts';

/** The cluster's answer, or `undefined` if there is no such object. */
export function compileApiCall({ urlPath, method, data = [] }: ApiCall): Render {
  if (method === 'POST') return compileAccessReview(data.find(({ key }) => key === 'spec')?.value);
  if (asksForVersion(urlPath)) return readVersion;
  const locate = compileUrlPath(urlPath);
  return (scope) => {
    const located = locate(scope);
    if (!located) return undefined;
    const key = JSON.stringify({ ...located, query: [...located.query] });
    return scope.review.reads.get(key, () => read(scope.review, located));
  };
}

export function asksForVersion(urlPath: string): boolean {
  return /^\/version\/?$/.test(urlPath.trim());
}

const readVersion: Render = ({ review: { reads, cluster } }) =>
  reads.get('version', async () => {
    if (!cluster.version) throw new Unavailable('there is no API server to ask for its version');
    return cluster.version();
  });

async function read({ cluster, secrets }: Review, { namespace, name, query, ...named }: Located) {
  const resource: Resource = { ...named, kind: '*', scope: namespace ? 'Namespaced' : '*' };
  const noted = <T>(found: T): T => {
    if (found && named.group === '' && named.plural === 'secrets')
      secrets.push({ ...found, kind: 'Secret' });
    return found;
  };
  if (name) return noted(await cluster.get(resource, { name, namespace }));
  const items = await cluster.list(resource, {
    namespace,
    labelSelector: query.get('labelSelector'),
    fieldSelector: query.get('fieldSelector'),
  });
  const limit = Number(query.get('limit')) || items.length;
  return {
    apiVersion: apiVersionOf(resource),
    kind: 'List',
    metadata: {},
    items: items.slice(0, limit).map(noted),
  };
}

function compileAccessReview(written: unknown): Render {
  const render = compileValue(written);
  return (scope) => {
    const spec = render(scope) as SubjectAccessReviewSpec | undefined;
    const { user: username = '', groups, uid, extra, resourceAttributes } = spec ?? {};
    if (!resourceAttributes) throw new RuleError('its access review has no resourceAttributes');
    const { reads, cluster } = scope.review;
    const allowed = reads.get(`review ${textOf(spec)}`, () =>
      cluster.can({ username, groups: groups ?? [], uid, extra }, resourceAttributes),
    );
    return {
      apiVersion: 'authorization.k8s.io/v1',
      kind: 'SubjectAccessReview',
      spec,
      status: { allowed },
    };
  };
}
