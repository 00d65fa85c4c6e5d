import type { KubernetesObject } from '../../../shared/index.ts';
import { INCLUDED_LABEL } from '../api/keys.ts';
import type { Review } from './review.ts';

/** A namespace has the label if it takes part, and only then. */
export function judgeIncludedLabel(review: Review<KubernetesObject>): void {
  const { object, oldObject, name, scope, deny } = review;
  const value = object.metadata.labels?.[INCLUDED_LABEL];
  if (oldObject && value === oldObject.metadata.labels?.[INCLUDED_LABEL]) return;
  const field = `metadata.labels[${INCLUDED_LABEL}]`;
  const found = value === undefined ? 'is missing' : `is ${JSON.stringify(value)}`;
  if (scope.manages(name)) {
    if (value !== 'true') deny(field, `${found}; set it to "true"`);
  } else if (value !== undefined) {
    deny(field, `${found}, but ${name} is excluded from hierarchies; remove it`);
  }
}
