import type { SubjectAccessReviewSpec } from 'kubernetes-types/authorization/v1.js';
import type { ClusterReader } from '../../cluster/client.ts';
import { Unavailable } from '../../errors/unavailable.ts';
import { apiVersionOf, type Resource } from '../../kubernetes/resource.ts';
import type { ApiCall } from '../model/context-entry.ts';
import { RuleError } from '../model/result.ts';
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
    const { reads, cluster } = scope.review;
    const key = JSON.stringify({ ...located, query: [...located.query] });
    return reads.get(key, () => read(cluster, located));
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

async function read(cluster: ClusterReader, { namespace, name, query, ...named }: Located) {
  const resource: Resource = { ...named, kind: '*', scope: namespace ? 'Namespaced' : '*' };
  if (name) return cluster.get(resource, { name, namespace });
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
    items: items.slice(0, limit),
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
