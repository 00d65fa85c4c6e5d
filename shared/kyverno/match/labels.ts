import type { LabelSelector } from 'kubernetes-types/meta/v1.js';
import { Unavailable } from '../../errors/unavailable.ts';
import { matchesSelector } from '../../kubernetes/label-selector.ts';
import { Namespace } from '../../kubernetes/resources.ts';
import type { Review } from '../model/review.ts';
import { matchesWildcard } from '../values/wildcard.ts';

type Labels = Readonly<Record<string, string>>;

/** Keys and values may both have wildcards. */
export function hasAll(wanted: Labels = {}, found?: Labels): boolean {
  const present = Object.entries(found ?? {});
  return Object.entries(wanted).every(([key, value]) =>
    present.some(
      (each) => matchesWildcard(key, each[0]) && matchesWildcard(value, String(each[1])),
    ),
  );
}

export function selects(
  { matchLabels, matchExpressions }: LabelSelector,
  labels?: Labels,
): boolean {
  return hasAll(matchLabels, labels) && matchesSelector({ matchExpressions }, labels ?? undefined);
}

export function isNamespace({ request }: Review): boolean {
  return request.kind.kind === 'Namespace' && request.kind.group === '';
}

/** A Namespace lives in itself, and any other cluster-wide object in the empty one. */
export function namespaceOf(review: Review): string {
  const { request, object } = review;
  return (isNamespace(review) ? object.metadata?.name : request.namespace) ?? '';
}

export function namespaceLabelsOf(review: Review): Labels | undefined {
  if (isNamespace(review)) return review.object.metadata?.labels;
  const name = namespaceOf(review);
  if (review.supplied?.namespaceLabels || !name) return review.supplied?.namespaceLabels;
  const found = review.reads.get(`namespace ${name}`, () =>
    review.cluster.get(Namespace, { name }),
  );
  if (!found && !review.supplied) throw new Unavailable(`the namespace ${name} was not found`);
  return found?.metadata.labels;
}
