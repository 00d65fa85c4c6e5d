import type { Subject } from '../../admission-policies/evaluate.ts';
import { matchesSelector, requirementsOf } from '../../kubernetes/label-selector.ts';
import { isSameKind } from '../../kubernetes/resource.ts';
import { Namespace } from '../../kubernetes/resources.ts';
import type { CelPolicy } from './policy.ts';

/** For a job and a test. Before a webhook, the API server has tried the selector. */
export async function isNamespaceSelected(
  { match }: CelPolicy,
  subject: Subject,
): Promise<boolean> {
  const { object, request, cluster } = subject;
  const selector = match?.namespaceSelector;
  if (requirementsOf(selector).length === 0) return true;
  const isNamespace = isSameKind(request.kind, Namespace);
  const name = isNamespace ? object.metadata.name : request.namespace;
  if (!name) return true;
  const namespace = isNamespace ? object : await cluster.get(Namespace, { name });
  return matchesSelector(selector, {
    ...namespace?.metadata.labels,
    'kubernetes.io/metadata.name': name,
  });
}
