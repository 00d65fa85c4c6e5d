// A controller lets go of a Pod that its selector does not match, and makes another, without end. A
// Pod's review does not hold that selector, so the template carries the labels to leave alone.
import type { LabelSelectorRequirement, ObjectMeta } from 'kubernetes-types/meta/v1.js';
import { isRecord, ownValue } from '../json/values.ts';
import { matchesSelector, requirementsOf } from '../kubernetes/label-selector.ts';
import type { KubernetesObject, WorkloadKind } from '../kubernetes/resource.ts';
import { type PodSpec, type PodTemplate, templateOf } from './pod-view.ts';

export const KEEP_LABELS = 'gatehouse.dev/keep-labels';

type Labels = Record<string, string> | undefined;

const OPERATORS = ['In', 'NotIn', 'Exists', 'DoesNotExist'];

/** The `selector` beside a workload's template. In a custom kind it may be anything. */
export function selectorOf(
  object: KubernetesObject,
  workloadKinds: readonly WorkloadKind[],
): LabelSelectorRequirement[] {
  const holder = templateOf(object, workloadKinds)?.prefix.split('.').slice(0, -2) ?? [];
  const selector = [...holder, 'selector'].reduce<unknown>(
    (at, key) => (isRecord(at) ? at[key] : undefined),
    object,
  );
  if (!isRecord(selector)) return [];
  const { matchExpressions, matchLabels = matchExpressions ? {} : selector } = selector;
  const expressions = (Array.isArray(matchExpressions) ? matchExpressions : []).filter(
    (each) => OPERATORS.includes(each?.operator) && Array.isArray(each.values ?? []),
  );
  return requirementsOf({ matchLabels: matchLabels as Labels, matchExpressions: expressions });
}

/** The keys by which the labels would stop matching. */
export function keysThatUnmatch(
  selector: LabelSelectorRequirement[],
  before: Labels,
  after: Labels,
): string[] {
  const broken = selector.filter((requirement) => {
    const one = { matchExpressions: [requirement] };
    return matchesSelector(one, before) && !matchesSelector(one, after);
  });
  return [...new Set(broken.map(({ key }) => key))];
}

/** Tells the mutators of this template's Pods to leave these labels as they are. */
export function markKeptLabels(template: PodTemplate, keys: string[]): void {
  if (keys.length === 0) return;
  const all = new Set([...markedIn(template.metadata), ...keys]);
  const annotations = { ...template.metadata?.annotations, [KEEP_LABELS]: [...all].join(',') };
  template.metadata = { ...template.metadata, annotations };
}

export function markedIn(metadata: ObjectMeta | undefined): string[] {
  return String(metadata?.annotations?.[KEEP_LABELS] ?? '')
    .split(',')
    .filter(Boolean);
}

export const SELECTOR_NEEDS_IT = "the workload's selector would no longer match";

/** The labels that no mutator may add to this Pod, or change in it, each with the reason. */
export function keptLabelsOf({ metadata, spec }: PodTemplate): Map<string, string> {
  const repeated = 'a scheduling rule names it in both matchLabelKeys and its labelSelector';
  return new Map([
    ...repeatedKeys(spec).map((key) => [key, repeated] as const),
    ...markedIn(metadata).map((key) => [key, SELECTOR_NEEDS_IT] as const),
  ]);
}

/** The API server merges such a label into the selector, and then refuses the repeat. */
function repeatedKeys(spec: PodSpec | undefined): string[] {
  const { podAffinity, podAntiAffinity } = spec?.affinity ?? {};
  const terms = [podAffinity, podAntiAffinity].flatMap((rules) => [
    ...(rules?.requiredDuringSchedulingIgnoredDuringExecution ?? []),
    ...(rules?.preferredDuringSchedulingIgnoredDuringExecution ?? []).map(
      ({ podAffinityTerm }) => podAffinityTerm,
    ),
  ]);
  return [...terms, ...(spec?.topologySpreadConstraints ?? [])].flatMap((term) => {
    const selected = new Set(requirementsOf(term?.labelSelector).map(({ key }) => key));
    return (term?.matchLabelKeys ?? []).filter((key) => selected.has(key));
  });
}

/** Puts these labels back as they were, and gives the keys that had changed. */
export function restoreLabels(metadata: ObjectMeta, before: Labels, keys: string[]): string[] {
  const changed = keys.filter((key) => ownValue(metadata.labels, key) !== ownValue(before, key));
  if (changed.length === 0) return [];
  const labels = new Map(Object.entries(metadata.labels ?? {}));
  for (const key of changed) {
    const value = ownValue(before, key);
    if (value === undefined) labels.delete(key);
    else labels.set(key, value);
  }
  metadata.labels = Object.fromEntries(labels);
  return changed;
}

export function describeKeptLabel(metadataField: string, key: string, reason: string): string {
  return `${metadataField}.labels[${JSON.stringify(key)}]: is left as it is, since ${reason}`;
}
