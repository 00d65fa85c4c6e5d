// Which requests a `matchConstraints` or a `matchResources` is about.
import type { LabelSelector } from 'kubernetes-types/meta/v1.js';
import { matchesSelector, requirementsOf } from '../kubernetes/label-selector.ts';
import { type KubernetesObject, pluralOf } from '../kubernetes/resource.ts';
import type { AdmissionRequest } from '../review/request.ts';
import { builtInResource } from '../simulator/kinds.ts';

/** Any item may be `*`. A resource may name a subresource, as `pods/exec` and `pods/*` do. */
export interface ResourceRule {
  readonly apiGroups: readonly string[];
  readonly apiVersions: readonly string[];
  readonly resources: readonly string[];
  readonly operations: readonly string[];
  readonly scope?: 'Namespaced' | 'Cluster' | '*';
  readonly resourceNames?: readonly string[];
}

export interface MatchResources {
  readonly namespaceSelector?: LabelSelector;
  readonly objectSelector?: LabelSelector;
  /** Without any, every resource matches. */
  readonly resourceRules?: readonly ResourceRule[];
  readonly excludeResourceRules?: readonly ResourceRule[];
  /** @default 'Equivalent' */
  readonly matchPolicy?: 'Exact' | 'Equivalent';
}

interface Subject {
  readonly request: Omit<AdmissionRequest, 'uid' | 'object' | 'oldObject'>;
  readonly object: KubernetesObject;
  readonly oldObject: KubernetesObject | undefined;
}

/** All but `namespaceSelector`, which a policy declares, since only the API server can try it. */
export function matchesResources(match: MatchResources, subject: Subject): boolean {
  const { resourceRules = [], excludeResourceRules = [], matchPolicy } = match;
  const matches = (rule: ResourceRule) => matchesRule(rule, subject.request, matchPolicy);
  return (
    (resourceRules.length === 0 || resourceRules.some(matches)) &&
    !excludeResourceRules.some(matches) &&
    isSelected(match.objectSelector, subject)
  );
}

export function fits(allowed: readonly string[], value: string): boolean {
  return allowed.includes('*') || allowed.includes(value);
}

export function namesResource(rule: ResourceRule, plural: string, subresource = ''): boolean {
  return rule.resources.some((name) => {
    const [main = '', sub = ''] = name.split('/');
    return fits([main], plural) && fits([sub], subresource);
  });
}

function matchesRule(rule: ResourceRule, request: Subject['request'], matchPolicy?: string) {
  const { operation, name = '', namespace, kind, subResource } = request;
  const sent = request.resource ?? { ...kind, resource: pluralOf(kind.kind) };
  const asked = request.requestResource ?? sent;
  const isNamespaced = Boolean(namespace) && !(sent.group === '' && sent.resource === 'namespaces');
  if (!fits([rule.scope ?? '*'], isNamespaced ? 'Namespaced' : 'Cluster')) return false;
  if (!fits(rule.operations, operation)) return false;
  if (rule.resourceNames?.length && !rule.resourceNames.includes(name)) return false;
  const isExact = matchPolicy === 'Exact';
  return (isExact ? [asked] : [asked, sent]).some(
    ({ group, version, resource }) =>
      fits(rule.apiGroups, group) &&
      namesResource(rule, resource, subResource) &&
      (fits(rule.apiVersions, version) || (!isExact && namesAnEquivalent(rule, kind))),
  );
}

/** Only a version that is served has equivalents, and a built-in kind's betas no longer are. */
function namesAnEquivalent({ apiVersions }: ResourceRule, kind: Subject['request']['kind']) {
  return !builtInResource(kind) || apiVersions.some((version) => /^v\d+$/.test(version));
}

function isSelected(selector: LabelSelector | undefined, { request, object, oldObject }: Subject) {
  if (requirementsOf(selector).length === 0) return true;
  // The options of an exec cannot have labels.
  if (request.operation === 'CONNECT') return false;
  return [object, oldObject].some((one) => one && matchesSelector(selector, one.metadata.labels));
}
