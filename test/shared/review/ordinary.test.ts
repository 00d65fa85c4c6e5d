import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Pod } from '../../../shared/index.ts';
import { isOrdinaryReview } from '../../../shared/review/ordinary.ts';
import { reviewFor } from '../../../shared/review/request-for.ts';
import { reviewSchema } from '../../../shared/review/schema.ts';
import { withAnyValueSomewhere } from '../../fuzz/damage.ts';

const overTheWire = (value) => JSON.parse(JSON.stringify(value));
const user = { uid: 'u-1', extra: { scopes: ['read'] } };
const sent = overTheWire(
  reviewFor(
    { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'web' } },
    { resources: [Pod], user },
  ),
);
Object.assign(sent.request, { subResource: 'status', requestSubResource: 'status', options: {} });

/** The review once for each of its objects and each key, with that object edited. */
function* edited(edit) {
  const parts = ['kind', 'resource', 'requestKind', 'requestResource', 'userInfo'];
  for (const path of [[], ['request'], ...parts.map((part) => ['request', part])]) {
    const objectIn = (review) => path.reduce((at, key) => at[key], review);
    for (const key of Object.keys(objectIn(sent))) {
      const review = overTheWire(sent);
      edit(objectIn(review), key);
      yield review;
    }
  }
}

function expectAgreement(review) {
  if (isOrdinaryReview(review)) expect(reviewSchema.parse(review)).toStrictEqual(review);
}

test('a review with every member that an API server sends is ordinary', () => {
  expect(isOrdinaryReview(sent)).toBe(true);
});

test('a member that the schema would drop makes a review not ordinary', () => {
  for (const review of edited((object) => Object.assign(object, { atRest: true }))) {
    expect(isOrdinaryReview(review)).toBe(false);
  }
});

test.each([
  ['missing', (object, key) => delete object[key]],
  ['renamed', (object, key) => delete Object.assign(object, { other: object[key] })[key]],
  ...[null, '', 'text', 0, true, [], [1], {}, { a: 1 }].map((value) => [
    JSON.stringify(value),
    (object, key) => Object.assign(object, { [key]: value }),
  ]),
])('with any member %s, what is ordinary is what the schema gives', (_, edit) => {
  const reviews = [...edited(edit)];
  reviews.forEach(expectAgreement);
  expect(reviews.filter((review) => !isOrdinaryReview(review))).not.toEqual([]);
});

test('with any value anywhere, what is ordinary is what the schema gives', () => {
  fc.assert(
    fc.property(withAnyValueSomewhere(sent), (review) => expectAgreement(overTheWire(review))),
    { numRuns: 500 },
  );
});
