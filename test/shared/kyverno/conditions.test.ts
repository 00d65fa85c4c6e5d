import { expect, test } from 'vitest';
import { operatorNamed } from '../../../shared/kyverno/conditions/operators.ts';

test.each([
  ['web-1', 'Equals', 'web-?', true],
  ['*', 'Equals', 'web', false],
  ['1Gi', 'Equals', '1024Mi', true],
  ['M', 'Equals', 'G', false],
  ['1h', 'Equal', 3600, true],
  [2, 'Equals', '2', true],
  [true, 'Equals', 'true', false],
  [{ a: [1] }, 'Equals', { a: [1] }, true],
  [2n ** 60n, 'NotEquals', 2n ** 60n + 1n, true],
  ['a', 'notequals', 1, true],
  [['a', 'b'], 'AnyIn', ['b*'], true],
  [['*'], 'AnyIn', ['delete'], true],
  [['a', 'b'], 'AllIn', '["a", "b", "c"]', true],
  [[], 'AllIn', ['a'], true],
  [[80, 8080], 'AnyNotIn', '1-1024', true],
  [[80, 443], 'AnyNotIn', '1-1024', false],
  [['a', 'b'], 'AllNotIn', ['b'], false],
  ['a', 'NotIn', ['b'], true],
  [null, 'AnyNotIn', ['b'], false],
  ['2Gi', 'GreaterThan', '2G', true],
  ['90m', 'GreaterThan', '1h', true],
  ['1.10.0', 'GreaterThan', '1.9.0', true],
  ['10', 'LessThanOrEquals', 9, false],
  ['abc', 'LessThan', 'abd', false],
  [59, 'DurationLessThan', '1m', true],
])('%o %s %o is %s', (key, operator, value, holds) => {
  expect(operatorNamed(operator)(key, value)).toBe(holds);
});
