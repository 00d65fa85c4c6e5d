import { describe, expect, test } from 'vitest';
import {
  CompileError,
  createEnvironment,
  EvaluationError,
  EXTENSIONS,
  func,
  method,
  OpaqueType,
  Struct,
  toJson,
  withVariables,
} from '../../../shared/cel/index.ts';
import { draftOf } from '../../../shared/patch/draft.ts';

const cel = createEnvironment({ variables: ['object', 'request', 'variables'] });
const object = {
  metadata: { name: 'a', gone: undefined },
  spec: { n: 3, big: 2n ** 53n + 1n, half: 0.5, list: [1, 2] },
};
const evaluated = (expression, bindings = { object }) =>
  toJson(cel.compile(expression).evaluate(bindings));

function refusalOf(expression, options?) {
  try {
    cel.compile(expression, options);
  } catch (error) {
    if (error instanceof CompileError) return [error.offset, error.message];
    throw error;
  }
}

describe('values', () => {
  test.each([
    ['object.spec.n / 2', 1],
    ['object.spec.big + 1', 2n ** 53n + 2n],
    ['(object.spec.half + 0.5) / 2.0', 0.5],
    ['object.spec.n < 3.5 && object.spec.n == 3.0', true],
    ['has(object.metadata.gone) || size(object.metadata) != 1', false],
    ['has(object.constructor) || "__proto__" in object', false],
    ['object.?status.phase.orValue("none")', 'none'],
    ['object.spec.n.orValue(9)', 3],
    ['[?object.?absent, ?object.spec.list[?1]]', [2]],
    ['{?"a": object.?absent, ?"b": object.spec.?n}', { b: 3 }],
    ['"?.[?" + ".?"', '?.[?.?'],
    ['object.absent || true', true],
    ['[0, 1].exists(x, 1 / x == 1)', true],
    ['object.spec.list.transformMapEntry(i, x, {string(x): i})', { 1: 0, 2: 1 }],
    ['"a😀b".substring(1, 2) + "a😀b".charAt(2)', '😀b'],
    ['"a1b22".findAll("[0-9]+")', ['1', '22']],
    ['[3, 1, 3].distinct().sort()', [1, 3]],
    ['quantity("1.5Gi").isGreaterThan(quantity("1500M"))', true],
    ['cidr("2001:db8::/32").containsIP("2001:DB8::1")', true],
    ['url("https://Example.com:443/").getHost()', 'Example.com:443'],
    ['semver("1.0.0-2").isLessThan(semver("1.0.0-10"))', true],
    ['timestamp("2024-02-28T12:00:00+02:00") + duration("24h")', '2024-02-29T10:00:00Z'],
    ['Object{spec: Object.spec{n: 1, ?m: object.?absent}}', { spec: { n: 1 } }],
  ])('%s', (expression, value) => {
    expect(evaluated(expression)).toEqual(value);
  });

  test.each([
    ['object.spec.absent', 'no such key: absent'],
    ['object.spec.list[2]', 'index out of bounds: 2'],
    ['object.spec.n + 0.5', 'no such overload'],
    ['object.spec.big * object.spec.big', 'integer overflow'],
    ['object.absent && true', 'no such key: absent'],
    ['quantity("1")', 'a value of type kubernetes.Quantity is not JSON'],
    ['{1: 2}', 'a key of type int is not JSON'],
    ['1.0 / 0.0', 'Infinity is not JSON'],
  ])('%s is an error', (expression, message) => {
    expect(() => evaluated(expression)).toThrow(new EvaluationError(message));
  });

  test('a struct keeps the name of its type', () => {
    const patch = cel.compile('JSONPatch{op: "remove", path: "/a"}').evaluate({});
    expect(patch).toEqual(new Struct('JSONPatch', { op: 'remove', path: '/a' }));
  });

  test('__proto__ is an ordinary key of a result', () => {
    expect(JSON.stringify(evaluated('{"__proto__": {"a": 1}}'))).toBe('{"__proto__":{"a":1}}');
  });

  test("a mutator's draft is read as it stands, and JSON shares nothing with it", () => {
    const draft = draftOf(object).object;
    draft.spec.list.push(3);
    const list = evaluated('object.spec.list', { object: draft });
    expect(list).toEqual([1, 2, 3]);
    expect(list).not.toBe(draft.spec.list);
  });
});

describe('compiling', () => {
  test.each([
    ['object.a ==', 11, 'Syntax error: expected a value but found the end'],
    ['true &&\n  objet.a', 10, "undeclared reference to 'objet'"],
    ['object.a.lenght()', 15, "undeclared reference to 'lenght'"],
    ['size(1, 2)', 4, "found no matching overload for 'size' applied to '(int, int)'"],
    ['size(object) == "1"', 13, "found no matching overload for '_==_' applied to '(int, string)'"],
    ['[1, "a"]', 4, "expected type 'int' but found 'string'"],
    ['object.a.matches("(")', 16, 'error parsing regexp: missing closing ): `(`'],
    ['JSONPatch{opp: "add"}', 10, "undefined field 'opp'"],
    ['cel.bind(x, 1, x)', 0, "undeclared reference to 'cel'"],
  ])('%j is refused at %i', (expression, offset, message) => {
    expect(refusalOf(expression)).toEqual([offset, message]);
  });

  test('a result and fields can be prescribed', () => {
    expect(refusalOf('1', { result: 'bool' })).toEqual([0, 'must evaluate to bool but got int']);
    expect(refusalOf('object.a', { result: 'bool' })).toBeUndefined();
    const fields = { variables: ['a'] };
    expect(refusalOf('variables.a + variables.b', { fields })).toEqual([23, "undefined field 'b'"]);
  });

  test.each([
    ['brackets', `${'('.repeat(40_000)}1${')'.repeat(40_000)}`],
    ['a sum', `1${'+1'.repeat(40_000)}`],
    ['selections', `object${'.a'.repeat(40_000)}`],
    ['a string', `"${'a'.repeat(100_000)}"`],
  ])('too much of %s is refused, and overflows no stack', (_, expression) => {
    expect(refusalOf(expression)?.[1]).toMatch(/too deeply|100000 characters/);
  });

  test('a long chain of alternatives is not deep', () => {
    expect(evaluated(`${'false || '.repeat(5000)}true`)).toBe(true);
  });

  test('references tell fields from other uses, and variables from locals', () => {
    const { references } = cel.compile(
      '[1].all(variables, request.?name.hasValue() && variables in object)',
    );
    expect([...references.variables]).toEqual(['request', 'object']);
    expect(references.reads('request', 'name')).toBe(true);
    expect(references.reads('request', 'userInfo')).toBe(false);
    expect(references.reads('object', 'spec')).toBe(true);
  });
});

test('an environment takes functions, methods of opaque types, and the extensions', () => {
  const SHELF = new OpaqueType('test.Shelf');
  const functions = [
    ...EXTENSIONS,
    func('clock.hour', [], 'int', () => 7),
    method('Get', [SHELF, 'string', 'int'], 'dyn', ([{ value }, key, at]) => value[key][at]),
  ];
  const program = createEnvironment({ variables: ['shelf'], functions }).compile(
    'cel.bind(x, shelf.Get("a", clock.hour() - 7), math.greatest(x, 2.5))',
  );
  expect(program.evaluate({ shelf: SHELF.of({ a: [4] }) })).toBe(4);
  expect(program.references.calls).toContainEqual({
    name: 'Get',
    receiver: 'shelf',
    args: ['a', undefined],
    offset: 21,
  });
});

test('a variable is evaluated when it is first read, and once', () => {
  let reads = 0;
  const counted = {
    get n() {
      return ++reads;
    },
  };
  const sources = { a: 'object.n', b: 'variables.a + variables.a', broken: 'object.absent' };
  const variables = Object.entries(sources).map(([name, source]) => ({
    name,
    program: cel.compile(source),
  }));
  const bindings = withVariables({ object: counted }, variables);
  expect(reads).toBe(0);
  expect(evaluated('variables.a + variables.b', bindings)).toBe(3);
  expect(() => evaluated('variables.broken', bindings)).toThrow(
    'composited variable "broken" fails to evaluate: no such key: absent',
  );
});
