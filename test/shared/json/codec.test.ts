import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseAtAnyDepth, parseJson, stringifyJson } from '../../../shared/json/codec.ts';
import { MAX_NESTING } from '../../../shared/json/values.ts';

test('keeps every digit of an integer, and leaves other numbers as numbers', () => {
  const text =
    '[9223372036854775807,-9007199254740993,9007199254740991,1.5,1e+300,"9223372036854775807"]';
  expect(parseJson(text)).toEqual([
    9223372036854775807n,
    -9007199254740993n,
    9007199254740991,
    1.5,
    1e300,
    '9223372036854775807',
  ]);
  expect(stringifyJson(parseJson(text))).toBe(text);
});

test('a large integer changes nothing about the rest of the document', () => {
  fc.assert(
    fc.property(fc.json({ stringUnit: 'binary' }), (json) => {
      const [rest] = parseJson(`[${json},9223372036854775807]`);
      expect(stringifyJson(rest)).toBe(stringifyJson(parseJson(json)));
    }),
  );
});

test.each(['__proto__', 'toJSON', 'isLosslessNumber', 'toString'])(
  '%s is a key like any other',
  (key) => {
    const text = `{"${key}":{"a":9223372036854775807}}`;
    expect(stringifyJson(parseJson(text))).toBe(text);
  },
);

test('nesting is accepted up to the limit', () => {
  const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);
  expect(parseJson(nested(MAX_NESTING))).toHaveLength(1);
  expect(() => parseJson(nested(MAX_NESTING + 1))).toThrow('nested more than 512 deep');
  expect(() => parseJson(nested(1_000_000))).toThrow('nested more than 512 deep');
});

test('an error never quotes the text', () => {
  expect(() => parseJson('{"password": hunter2}')).toThrow(/^it is not valid JSON$/);
});

const nestedIn = (depth, core) => `${'{"a":'.repeat(depth)}${core}${'}'.repeat(depth)}`;

test('a managedFields that is too deep is left out, and nothing else is', () => {
  const object = (fields) =>
    `{"metadata":{"name":"a","managedFields":[${fields}]},"n":${2n ** 60n}}`;
  expect(parseJson(object(nestedIn(9995, 1)))).toEqual({ metadata: { name: 'a' }, n: 2n ** 60n });
  expect(parseJson(object(nestedIn(1, 1))).metadata.managedFields).toEqual([{ a: 1 }]);
  expect(() => parseJson(`{"spec":{"managedFields":${nestedIn(600, 1)}}}`)).toThrow('nested');
});

test('what a cluster holds is read whole at any depth, with every digit', () => {
  let value = parseAtAnyDepth(nestedIn(10_000, '["\\"9223372036854775807",9223372036854775807]'));
  for (let depth = 0; depth < 10_000; depth++) value = value.a;
  expect(value).toEqual(['"9223372036854775807', 9223372036854775807n]);
});
