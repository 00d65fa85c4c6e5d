import { expect, test } from 'vitest';
import { compilePattern } from '../../../shared/kyverno/validate/pattern.ts';
import { yaml } from './policies.ts';

test.each([
  ['{a: "?*"}', '{a: ""}', 'a/'],
  ['{a: "*"}', '{a: {}}', 'pass'],
  ['{a: "*"}', '{}', 'a/'],
  ['{a: "!x"}', '{}', 'a/'],
  ['{a: null, b: ""}', '{}', 'pass'],
  ['{a: "false"}', '{a: false}', 'pass'],
  ['{a: "x* | y* & !y1"}', '{a: y1}', 'a/'],
  ['{a: "<=1Gi"}', '{a: 1025Mi}', 'a/'],
  ['{a: ">30s"}', '{a: 1m}', 'pass'],
  ['{a: "10-20"}', '{a: 20}', 'pass'],
  ['{a: "10!-20"}', '{a: 20}', 'a/'],
  ['{a: ["x*"]}', '{a: [x1, y]}', 'a/'],
  ['{a: [{b: 1}]}', '{a: [{b: 1}, {b: 2}]}', 'a/1/b/'],
  ['{=(a): {b: 1}}', '{}', 'pass'],
  ['{=(a): {b: 1}}', '{a: {}}', 'a/b/'],
  ['{X(a): "null"}', '{a: 0}', 'a/'],
  ['{X(constructor): "null"}', '{}', 'pass'],
  ['{^(a): [{b: 1}]}', '{a: [{b: 2}, {b: 1}]}', 'pass'],
  ['{^(a): [{b: 1}]}', '{a: [{b: 2}]}', 'a/'],
  ['{a: [{(b): 1, c: 1}]}', '{a: [{b: 2}, {b: 1, c: 2}]}', 'a/1/c/'],
  ['{a: [{(b): 1, c: 1}]}', '{a: [{b: 2}, {b: 1, c: 1}]}', 'pass'],
  ['{a: [{(b): 1, c: 1}]}', '{a: [{b: 2}, {}]}', 'skip'],
  ['{(a): 1, (b): 1, c: 1}', '{a: 1, b: 2}', 'skip'],
  ['{a: 1, z: [{<(b): 1}]}', '{z: [{b: 2}]}', 'skip'],
  ['{a: 1, z: [{<(b): 1}]}', '{z: [{b: 2}, {b: 1}]}', 'a/'],
  ['{labels: {=(x/*): ok}}', '{labels: {x/a: ok, x/b: bad}}', 'labels/x/b/'],
  ['{labels: {x/*: "?*"}}', '{labels: {y: a}}', 'labels/x/*/'],
])('%s over %s: %s', (pattern, value, expected) => {
  const miss = compilePattern(yaml(pattern))(yaml(value));
  expect(miss?.skips ? 'skip' : (miss?.path ?? 'pass')).toBe(expected);
});
