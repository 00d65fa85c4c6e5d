import { accountNamespace } from '../../../shared/cluster/identity.ts';
import { isLabelValue, isQualifiedName, type Place } from '../../../shared/index.ts';
import { isHncKey, type MetadataField, matchesWhole } from '../api/keys.ts';

/** Why an object was passed over. */
export const TAKES_NO_PART = 'the namespace is excluded from hierarchies';

interface Limits {
  readonly excludedNamespaces: readonly string[];
  readonly includedNamespacePattern?: string;
  readonly managedLabels: readonly string[];
  readonly managedAnnotations: readonly string[];
}

/** The namespaces, and the keys on them, that HNC may touch. */
export interface Scope {
  manages(namespace: string): boolean;
  managesKey(field: MetadataField, key: string): boolean;
  readonly managesLabels: boolean;
}

export function scopeOf({ params, place }: { params: Limits; place: Place }): Scope {
  // That namespace holds the functions' tokens, and `install` must always be able to write there.
  const excluded = new Set([...params.excludedNamespaces, accountNamespace(place.deployment)]);
  const patterns = { labels: params.managedLabels, annotations: params.managedAnnotations };
  return {
    manages: (namespace) =>
      !excluded.has(namespace) && matchesWhole(params.includedNamespacePattern ?? '.*', namespace),
    managesKey: (field, key) =>
      !isHncKey(key) &&
      key !== 'kubernetes.io/metadata.name' &&
      patterns[field].some((pattern) => matchesWhole(pattern, key)),
    managesLabels: params.managedLabels.length > 0,
  };
}

/** Why an entry of `spec.labels` or `spec.annotations` cannot go on a namespace, if it cannot. */
export function faultOfEntry(
  scope: Scope,
  field: MetadataField,
  { key, value = '' }: { key: string; value?: string },
): { field: string; message: string } | undefined {
  const quoted = JSON.stringify(key);
  if (!isQualifiedName(key)) {
    const message = `${quoted} is not a valid key; use a name with an optional "prefix/"`;
    return { field: `spec.${field}`, message };
  }
  if (!scope.managesKey(field, key)) {
    const param = field === 'labels' ? 'managedLabels' : 'managedAnnotations';
    const message = `${quoted} is not a managed key; remove it, or have it added to the param ${param}`;
    return { field: `spec.${field}`, message };
  }
  if (field === 'annotations' || isLabelValue(value)) return undefined;
  return {
    field: `spec.labels[${key}]`,
    message: `${JSON.stringify(value)} is not a label value; use up to 63 letters, digits, "-", "_" or ".", with a letter or digit at each end`,
  };
}
