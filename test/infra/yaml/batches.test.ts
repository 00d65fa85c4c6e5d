import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LineCounter, stringify } from 'yaml';
import { readAsKubectl } from '../../../infra/yaml/kubectl.ts';
import { parseDocument } from '../../../infra/yaml/kubectl-syntax.ts';

const SAMPLE = `# top
first: &list [a, {b: 1, c: [2, 3]}, "d", e: f, ] # note
&key second:
  # note
  - &map {x: 1, z: 2}
  - *key
  -
    <<: *map
    z: |
      text
  # note

  - - 1
    - [
      2, # note
      *list
    ]
? third
: &map 'again'
last: [*map, !!str 1, [], {}]
`;

function outcome(text, batch) {
  try {
    return parseDocument(text, new LineCounter(), batch);
  } catch {
    return 'refused';
  }
}

function agreeInBatches(text, batch) {
  expect(outcome(text, batch)).toEqual(outcome(text, 1e9));
}

const batches = fc.integer({ min: 1, max: 12 });

test('a document has the same values and lines, however small the batches', () => {
  expect(outcome(SAMPLE, 1).value.second[2]).toEqual({ x: 1, z: 'text\n' });
  const style = fc.record({
    collectionStyle: fc.constantFrom('flow', 'block'),
    lineWidth: fc.constantFrom(0, 20),
  });
  const written = fc.tuple(fc.jsonValue({ depthSize: 'small' }), style);
  const texts = written.map(([value, options]) => stringify([value, { a: value }], options));
  fc.assert(fc.property(fc.oneof(texts, fc.constant(SAMPLE)), batches, agreeInBatches));
});

test('no batch hides a mistake, or makes one', () => {
  const edit = fc.tuple(fc.nat(SAMPLE.length), fc.nat(2), fc.constantFrom('', ...',:-#[]{} \n\t"'));
  const damaged = edit.map(([at, cut, put]) => SAMPLE.slice(0, at) + put + SAMPLE.slice(at + cut));
  fc.assert(fc.property(damaged, batches, agreeInBatches), { numRuns: 300 });
});

test('a dense list keeps every item, and the lines after it', () => {
  const [{ value, lineOf }] = readAsKubectl(`a: [${'1,'.repeat(5000)}\n  2]\nb:\n  c: 3`);
  expect(value).toEqual({ a: [...Array(5000).fill(1), 2], b: { c: 3 } });
  const paths = [
    ['a', 4999],
    ['a', 5000],
    ['b', 'c'],
    ['b', 'absent'],
  ];
  expect(paths.map(lineOf)).toEqual([1, 2, 4, 3]);
});

test('any number of loosely indented values are read', () => {
  const [{ value }] = readAsKubectl('- a:\n    b: [\n1]\n    c: "x\ny"\n'.repeat(200));
  expect(value).toEqual(Array(200).fill({ a: { b: [1], c: 'x y' } }));
});
