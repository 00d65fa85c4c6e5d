import { allowsLabel, matchesSelector, requirementsOf } from '../kubernetes/label-selector.ts';
import { NAME_LABEL } from '../kubernetes/names.ts';
import { isSameKind } from '../kubernetes/resource.ts';
import { Namespace } from '../kubernetes/resources.ts';
import { type AdmissionRequest, subjectOf } from '../review/request.ts';
import { type ClusterPolicy, type Filter, filtersOf } from './deployed.ts';

/**
 * Whether the selectors match, as far as the request alone can tell. An object selector takes the
 * old labels or the new. Of a namespace's labels it tells only the name, unless it is about the Namespace.
 */
export function matchesOwnLabels(
  policy: Pick<ClusterPolicy, 'bound' | 'filter'>,
  request: AdmissionRequest,
): boolean {
  const filters = filtersOf(policy);
  if (filters.some((one) => one.objectSelector) && !selectsObject(filters, request)) return false;
  if (!isSameKind(request.kind, Namespace)) {
    const { namespace } = request;
    return (
      !namespace ||
      filters.every(({ namespaceSelector }) =>
        allowsLabel(namespaceSelector, NAME_LABEL, namespace),
      )
    );
  }
  // For a subresource, the API server looks at the stored Namespace.
  const { metadata } = (request.subResource && request.oldObject) || subjectOf(request);
  return filters.every(({ namespaceSelector }) =>
    matchesSelector(namespaceSelector, metadata?.labels),
  );
}

function selectsObject(filters: readonly Filter[], request: AdmissionRequest): boolean {
  const subject = subjectOf(request);
  const matchExpressions = filters.flatMap(({ objectSelector }) => requirementsOf(objectSelector));
  // What cannot have labels, such as the options of an exec, matches only an empty selector.
  const labelled = request.operation === 'CONNECT' ? [] : [subject, request.oldObject ?? subject];
  return (
    matchExpressions.length === 0 ||
    labelled.some(({ metadata }) => matchesSelector({ matchExpressions }, metadata?.labels))
  );
}
