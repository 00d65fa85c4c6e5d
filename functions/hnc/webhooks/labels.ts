import { defineMutator, Namespace } from '../../../shared/index.ts';
import { outsideExcluded } from '../api/filters.ts';
import { INCLUDED_LABEL } from '../api/keys.ts';
import { hncParams } from '../api/params.ts';
import { scopeOf, TAKES_NO_PART } from '../forest/scope.ts';

export const labels = defineMutator({
  description: 'Labels each namespace that takes part in hierarchies.',
  params: hncParams,
  on: [Namespace],
  failurePolicy: 'Ignore',
  namespaceSelector: outsideExcluded,
  objectSelector: { matchExpressions: [{ key: INCLUDED_LABEL, operator: 'DoesNotExist' }] },
  ignoresFinalizers: true,
  mutate({ object: { metadata }, params, place, skip }) {
    // The API server appends five characters to `generateName` only after the mutators have run.
    const name = metadata.name || `${metadata.generateName ?? ''}xxxxx`;
    if (!scopeOf({ params, place }).manages(name)) return skip(TAKES_NO_PART);
    metadata.labels = { [INCLUDED_LABEL]: 'true', ...metadata.labels };
  },
});
