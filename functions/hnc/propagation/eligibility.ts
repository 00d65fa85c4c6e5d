import {
  ConfigMap,
  type KubernetesObject,
  matchesSelector,
  ownValue,
  Secret,
  type UnknownObject,
} from '../../../shared/index.ts';
import { DEPLOYMENT_LABEL, INHERITED_LABEL, PER_NAMESPACE_MAPS } from '../api/keys.ts';
import type { Params } from '../api/params.ts';
import { isSameResource, type Kind, propagates, type Rule } from '../api/propagated-kinds.ts';
import { selectorsOf } from './selectors.ts';

export const HELM_RELEASE = 'helm.sh/release.v1';
export const ACCOUNT_TOKEN = 'kubernetes.io/service-account-token';

/** Whether a source goes to a descendant that has these labels. */
export type Reach = (labels: Record<string, string>) => boolean;

export function isCopy(object: KubernetesObject | undefined): boolean {
  return object?.metadata.labels?.[INHERITED_LABEL] !== undefined;
}

export function isPerNamespace(kind: Kind, name = ''): boolean {
  return isSameResource(kind, ConfigMap) && PER_NAMESPACE_MAPS.includes(name);
}

export function isExcluded(params: Params, kind: Kind, source: UnknownObject): boolean {
  const { name, labels, annotations } = source.metadata;
  return (
    isPerNamespace(kind, name) ||
    (isSameResource(kind, Secret) && source.type === HELM_RELEASE) ||
    annotations?.['openshift.io/description'] !== undefined ||
    // A copy would widen a function's access, and `install` would try to prune it.
    labels?.[DEPLOYMENT_LABEL] !== undefined ||
    Object.entries(params.noPropagationLabels).some(
      ([key, value]) => ownValue(labels, key) === value,
    )
  );
}

/** What the reconciler leaves alone, although it is eligible. */
export function isUncopyable(kind: Kind, source: UnknownObject): boolean {
  return (
    Boolean(source.metadata.finalizers?.length) ||
    (isSameResource(kind, Secret) && source.type === ACCOUNT_TOKEN)
  );
}

/** Nothing if the source goes nowhere, whatever the namespace. */
export function reachOf(params: Params, rule: Rule, source: UnknownObject): Reach | undefined {
  if (!propagates(rule) || isExcluded(params, rule.kind, source)) return undefined;
  const stated = selectorsOf(source).flatMap(({ destinations }) => destinations ?? []);
  const selectors = stated.filter((destinations) => destinations !== 'nowhere');
  if (selectors.length < stated.length) return undefined;
  if (rule.mode === 'AllowPropagate' && selectors.length === 0) return undefined;
  return (labels) => selectors.every((selector) => matchesSelector(selector, labels));
}
