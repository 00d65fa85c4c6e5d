import { expect, test } from 'vitest';
import { settleParameters } from '../../../../infra/engines/gatekeeper/parameters.ts';
import { describeMistake } from '../../../../infra/yaml/mistakes.ts';

const object = (properties, more) => ({ type: 'object', properties, ...more });

test('fills in defaults at any depth, and drops nulls and what the schema does not know', () => {
  const schema = object({
    strict: { type: 'boolean', default: false },
    limits: object({ most: { default: 3 } }, { default: {} }),
    rules: { type: 'array', items: object({ weight: { default: 0 } }) },
    note: { type: 'string' },
    free: object({}, { 'x-kubernetes-preserve-unknown-fields': true }),
    map: { type: 'object', additionalProperties: { type: 'string' } },
  });
  const given = { rules: [{ extra: 1 }], note: null, free: { a: 1 }, map: { a: 'b' } };
  expect(settleParameters(given, schema, true)).toEqual({
    value: {
      strict: false,
      limits: { most: 3 },
      rules: [{ weight: 0 }],
      free: { a: 1 },
      map: { a: 'b' },
    },
    pruned: [['spec', 'parameters', 'rules', 0, 'extra']],
    mistakes: [],
  });
  expect(settleParameters(undefined, schema, true).value).toBeUndefined();
});

test.each([
  [{ type: 'integer' }, 1, 1.5, 'must be of type integer (found 1.5)'],
  [
    { 'x-kubernetes-int-or-string': true },
    '1',
    true,
    'must be of type integer or string (found true)',
  ],
  [{ enum: ['a', 'b'] }, 'b', 'c', 'must be one of "a", "b" (found "c")'],
  [{ minimum: 1 }, 1, 0, 'must be at least 1 (found 0)'],
  [{ maximum: 1, exclusiveMaximum: true }, 0, 1, 'must be less than 1 (found 1)'],
  [{ maxItems: 1 }, [1], [1, 2], 'must have at most 1 items'],
  [{ pattern: '(?i)^a' }, 'Ab', 'b', 'must match (?i)^a (found "b")'],
  [{ required: ['b'] }, { b: 1 }, {}, 'is required'],
  [
    { oneOf: [{ minimum: 1 }, { maximum: 2 }] },
    3,
    2,
    'must fit exactly one of the schemas of oneOf',
  ],
])('checks %j', (schema, good, bad, message) => {
  const mistakesIn = (a) =>
    settleParameters({ a }, object({ a: schema }), true).mistakes.map(describeMistake);
  expect([mistakesIn(good), mistakesIn(bad)]).toEqual([
    [],
    [expect.stringContaining(`: ${message}`)],
  ]);
});
