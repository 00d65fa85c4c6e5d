import { describe, expect, test, vi } from 'vitest';
import {
  authorizerFor,
  createEnvironment,
  EvaluationError,
  func,
  LimitExceeded,
  lazy,
  Run,
  toJson,
  withVariables,
} from '../../../shared/cel/index.ts';
import { Unavailable } from '../../../shared/errors/unavailable.ts';

describe('the budget', () => {
  const cel = createEnvironment({ variables: ['object', 'variables'] });
  const object = { list: Array.from({ length: 5000 }, (_, at) => at), text: 'a'.repeat(100_000) };
  const doubled = (start, step) => `[${start}]${`.map(x, ${step})`.repeat(60)}`;

  test.each([
    ['nested loops', 'object.list.all(a, object.list.all(b, true))'],
    ['absorbed errors', 'object.list.exists(a, object.list.exists(b, object.absent))'],
    ['a doubling string', doubled('"a"', 'x + x')],
    ['a doubling list', doubled('[1]', 'x + x')],
    ['comparing shared parts', `${doubled('1', '[x, x]')}.all(x, x == x)`],
    ['formatting shared parts', `"%s".format(${doubled('1', '[x, x]')})`],
    ['flattening shared parts', `${doubled('1', '[x, x]')}.flatten(99)`],
    ['JSON of shared parts', doubled('1', '[x, x]')],
    ['a replacement', 'object.text.replace("a", object.text)'],
    ['a join', 'object.list.map(x, "").join(object.text)'],
    ['a range', 'lists.range(9000000000)'],
    ['sets', 'sets.contains(object.list, object.list)'],
    ['a large pattern', '"a".matches("(" + object.text + "){1000}")'],
  ])('stops %s', (_, expression) => {
    expect(() => toJson(cel.compile(expression).evaluate({ object }))).toThrow(LimitExceeded);
  });

  test('cannot be absorbed, in a variable either', () => {
    const program = cel.compile('size(lists.range(2000000)) > 0');
    const bindings = withVariables({}, [{ name: 'a', program }]);
    expect(() => cel.compile('variables.a || true').evaluate(bindings)).toThrow(
      'operation cancelled: actual cost limit exceeded',
    );
  });

  test('is shared by the expressions of a run', () => {
    const program = cel.compile('object.list.all(x, x >= 0)');
    const run = new Run(25_000);
    expect(program.evaluate({ object }, run)).toBe(true);
    expect(() => program.evaluate({ object }, run)).toThrow('running out of cost budget');
  });

  test('a pattern that would backtrack fits', () => {
    expect(cel.compile('object.text.matches("^(a+)+b$")').evaluate({ object })).toBe(false);
  });
});

describe('lookups', () => {
  function settled(expression, fetch, run = new Run()) {
    const read = func('read', ['int'], 'dyn', ([key], run) =>
      run.lookup(`${key}`, () => fetch(key)),
    );
    const program = createEnvironment({ variables: ['far'], functions: [read] }).compile(
      expression,
    );
    const far = lazy((run) => run.lookup('far', () => fetch(0)));
    return run.settle(() => program.evaluate({ far }, run));
  }

  test('there is no promise if none is needed', () => {
    expect(settled('true || far', vi.fn())).toBe(true);
  });

  test('each is made once, and abandoned attempts cost nothing', async () => {
    const fetch = vi.fn(async (key) => key + 1);
    const run = new Run(1500);
    expect(await settled('size(lists.range(1000)) + read(read(far)) + read(1)', fetch, run)).toBe(
      1005,
    );
    expect(fetch.mock.calls).toEqual([[0], [1], [2]]);
  });

  test.each(['far || true', 'read(1) && false', '[1, 2].exists(x, x == 2 || read(x))'])(
    'an outage is not absorbed by %s',
    async (expression) => {
      const outage = new Unavailable('no answer');
      await expect(settled(expression, () => Promise.reject(outage))).rejects.toBe(outage);
    },
  );

  test('an error of CEL is', async () => {
    expect(
      await settled('far || true', () => Promise.reject(new EvaluationError('not found'))),
    ).toBe(true);
  });

  test('their number is bounded', async () => {
    const fetch = vi.fn(async () => true);
    await expect(settled('lists.range(500).all(x, read(x))', fetch)).rejects.toThrow(
      'a policy may make 100 lookups for one request',
    );
    expect(fetch).toHaveBeenCalledTimes(100);
  });

  test('authorizer asks about the requester and the request', async () => {
    const can = vi.fn(async () => true);
    const userInfo = { username: 'someone' };
    const resource = { group: 'apps', version: 'v1', resource: 'deployments' };
    const authorizer = authorizerFor({ can }, { userInfo, resource, namespace: 'a', name: 'b' });
    const program = createEnvironment({ variables: ['authorizer'] }).compile(
      'authorizer.requestResource.subresource("scale").check("update").allowed()',
    );
    const run = new Run();
    expect(await run.settle(() => program.evaluate({ authorizer }, run))).toBe(true);
    expect(can).toHaveBeenCalledExactlyOnceWith(userInfo, {
      ...resource,
      version: '*',
      subresource: 'scale',
      namespace: 'a',
      name: 'b',
      verb: 'update',
    });
  });
});
