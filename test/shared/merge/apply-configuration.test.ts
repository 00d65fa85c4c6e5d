import { expect, test } from 'vitest';
import { applyConfiguration, atomicPaths } from '../../../shared/merge/apply-configuration.ts';
import { mergeSchemaOf } from '../../../shared/merge/schema.ts';

const POD = mergeSchemaOf({ apiVersion: 'v1', kind: 'Pod' });
const withContainers = (containers) => ({ spec: { containers } });
const merged = (present, wanted) =>
  applyConfiguration(withContainers(present), withContainers(wanted), POD).spec.containers;
const named = (names) => [...names].map((name) => ({ name }));

test.each([
  ['ab', 'x', 'abx'],
  ['ab', 'xb', 'axb'],
  ['abc', 'ca', 'bca'],
  ['abc', 'xayc', 'xabyc'],
  ['aba', 'a', 'ab'],
])('the items %s with %s give %s', (present, wanted, result) => {
  expect(merged(named(present), named(wanted))).toEqual(named(result));
});

test('a key that is left out has its default', () => {
  const ports = ['TCP', 'UDP'].map((protocol) => ({ containerPort: 53, protocol }));
  const [container] = merged(
    [{ name: 'a', ports }],
    [{ name: 'a', ports: [{ containerPort: 53, name: 'dns' }] }],
  );
  expect(container.ports).toEqual([{ ...ports[0], name: 'dns' }, ports[1]]);
});

test('a list without items is not added', () => {
  expect(merged(named('a'), [{ name: 'a', env: [] }])).toStrictEqual(named('a'));
});

test('atomic lists, maps and structs are found at any depth', () => {
  const env = [{ name: 'A', valueFrom: { fieldRef: { fieldPath: 'x' } } }];
  const spec = { nodeSelector: {}, containers: [{ name: 'a', args: [], env }] };
  expect(atomicPaths({ metadata: { finalizers: ['a'] }, spec }, POD)).toEqual([
    '.spec.nodeSelector',
    '.spec.containers[0].args',
    '.spec.containers[0].env[0].valueFrom.fieldRef',
  ]);
});

test.each([
  [named('aa'), '.spec.containers: has two items with one key'],
  [{ name: 'a' }, '.spec.containers: is a map, where the object has a list'],
  [[{ name: 'a', image: null }], '.spec.containers[0].image: is null'],
])('%j is refused', (wanted, message) => {
  expect(() => merged(named('a'), wanted)).toThrow(message);
});
