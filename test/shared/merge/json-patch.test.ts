import { expect, test } from 'vitest';
import { applyJsonPatch } from '../../../shared/merge/json-patch.ts';

const OBJECT = Object.freeze({ map: Object.freeze({ a: 1 }), list: Object.freeze(['x', 'y']) });

test.each([
  [{ op: 'replace', path: '/map/b', value: 2 }, { map: { a: 1, b: 2 } }],
  [{ op: 'add', path: '/map/a~1b~0', value: 2n ** 60n }, { map: { a: 1, 'a/b~': 2n ** 60n } }],
  [{ op: 'add', path: '/list/-', value: 'z' }, { list: ['x', 'y', 'z'] }],
  [{ op: 'add', path: '/list/-2', value: 'z' }, { list: ['x', 'z', 'y'] }],
  [{ op: 'remove', path: '/list/-1' }, { list: ['x'] }],
  [{ op: 'move', from: '/list/0', path: '/list/1' }, { list: ['y', 'x'] }],
  [{ op: 'copy', from: '/map/none', path: '/map/b' }, { map: { a: 1, b: null } }],
  [{ op: 'test', path: '/map', value: { a: 1 } }, {}],
])('%o applies', (step, changed) => {
  expect(applyJsonPatch(OBJECT, [step])).toEqual({ ...OBJECT, ...changed });
});

test.each([
  ['add', '/none/a'],
  ['add', '/list/3'],
  ['add', 'map/a'],
  ['add', '/map/constructor/prototype/a'],
  ['remove', '/map/constructor'],
  ['remove', '/list/-'],
  ['replace', '/list/length'],
  ['test', '/none/a'],
])('%s at %s fails', (op, path) => {
  expect(() => applyJsonPatch(OBJECT, [{ op, path, value: 1 }])).toThrow(
    `${op} operation does not apply: the object has no ${path}`,
  );
});

test('a failed test drops the whole patch', () => {
  const steps = [
    { op: 'remove', path: '/list' },
    { op: 'test', path: '/map/none', value: null },
  ];
  expect(applyJsonPatch(OBJECT, steps)).toBeUndefined();
});

test('__proto__ is a key like any other', () => {
  const { map } = applyJsonPatch(OBJECT, [{ op: 'add', path: '/map/__proto__', value: { b: 1 } }]);
  expect(JSON.stringify(map)).toBe('{"a":1,"__proto__":{"b":1}}');
});

test('copies that double the object stop at a limit', () => {
  const steps = Array(60).fill({ op: 'copy', from: '/list', path: '/list/-' });
  expect(() => applyJsonPatch(OBJECT, steps)).toThrow('it copies more than 3 MiB');
});
