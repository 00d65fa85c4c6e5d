import { defineMutator, Pod } from 'gatehouse';

export default defineMutator({
  on: [Pod],
  mutate({ object: { metadata } }) {
    metadata.labels ??= {};
    metadata.labels.team ??= 'platform';
  },
});
