import { matchesSelector, requirementsOf } from '../kubernetes/label-selector.ts';
import { NAME_LABEL } from '../kubernetes/names.ts';
import { isSameKind } from '../kubernetes/resource.ts';
import { Namespace } from '../kubernetes/resources.ts';
import { type AdmissionRequest, subjectOf } from '../review/request.ts';
import { type ClusterPolicy, filtersOf } from './deployed.ts';

/**
 * Whether the selectors match, as far as the request alone can tell. An object selector takes the
 * old labels or the new. Of a namespace's labels it tells only the name, unless it is about the Namespace.
 */
export function matchesOwnLabels(
  policy: Pick<ClusterPolicy, 'bound' | 'filter'>,
  request: AdmissionRequest,
): boolean {
  const filters = filtersOf(policy);
  if (!filters.some((one) => one.objectSelector ?? one.namespaceSelector)) return true;
  const subject = subjectOf(request);
  const matchExpressions = filters.flatMap(({ objectSelector }) => requirementsOf(objectSelector));
  // What cannot have labels, such as the options of an exec, matches only an empty selector.
  const labelled = request.operation === 'CONNECT' ? [] : [subject, request.oldObject ?? subject];
  const isSelected = labelled.some(({ metadata }) =>
    matchesSelector({ matchExpressions }, metadata?.labels),
  );
  if (matchExpressions.length > 0 && !isSelected) return false;
  if (!isSameKind(request.kind, Namespace)) {
    const onName = filters
      .flatMap(({ namespaceSelector }) => requirementsOf(namespaceSelector))
      .filter(({ key }) => key === NAME_LABEL);
    const { namespace } = request;
    return !namespace || matchesSelector({ matchExpressions: onName }, { [NAME_LABEL]: namespace });
  }
  // For a subresource, the API server looks at the stored Namespace.
  const { metadata } = (request.subResource && request.oldObject) || subject;
  return filters.every(({ namespaceSelector }) =>
    matchesSelector(namespaceSelector, metadata?.labels),
  );
}
