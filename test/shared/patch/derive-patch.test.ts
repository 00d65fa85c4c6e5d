import fc from 'fast-check';
import jsonPatch from 'fast-json-patch';
import { expect, test } from 'vitest';
import { defineMutator, defineResource } from '../../../shared/index.ts';
import { encodeAnswer } from '../../../shared/lambda/answer.ts';
import { derivePatch } from '../../../shared/patch/derive-patch.ts';
import { bindPolicy } from '../../../shared/policy/bind.ts';
import { runPolicy } from '../../../shared/policy/run-policy.ts';
import { reviewFor } from '../../../shared/review/request-for.ts';

const key = fc.constantFrom(
  'a',
  'b',
  'name',
  '',
  '0',
  '-',
  'x/y',
  '~',
  '~1',
  '~0/',
  'constructor',
  'toString',
);
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    fc.constantFrom(null, true, 0, 1.5, '', 'a', 'b'),
    fc.array(tie('value'), { maxLength: 5 }),
    fc.dictionary(key, tie('value'), { noNullPrototype: true }),
  ),
}));
const edit = fc.record({
  at: fc.nat(),
  action: fc.constantFrom('set', 'insert', 'drop', 'reverse'),
  key,
  value,
});

function containersIn(node) {
  return typeof node === 'object' && node
    ? [node, ...Object.values(node).flatMap(containersIn)]
    : [];
}

function applyEdit(root, { at, action, key: name, value: given }) {
  const containers = containersIn(root);
  const target = containers[at % containers.length];
  const fresh = structuredClone(given);
  if (!Array.isArray(target)) target[name] = action === 'drop' ? undefined : fresh;
  else if (action === 'reverse') target.reverse();
  else
    target.splice(
      at % (target.length + 1),
      action === 'insert' ? 0 : 1,
      ...(action === 'drop' ? [] : [fresh]),
    );
}

const plain = (json) => JSON.parse(JSON.stringify(json));
const applied = (before, patch) =>
  jsonPatch.applyPatch(plain(before), patch, true, true, false).newDocument;

test("the patch in an answer, applied by another implementation, gives exactly the mutator's result", async () => {
  const Thing = defineResource({
    group: 'example.com',
    version: 'v1',
    kind: 'Thing',
    plural: 'things',
  });
  const property = fc.asyncProperty(
    value,
    fc.array(edit, { maxLength: 6 }),
    async (data, edits) => {
      const object = { apiVersion: 'example.com/v1', kind: 'Thing', metadata: {}, spec: { data } };
      const sent = JSON.stringify(object);
      let result;
      const mutator = defineMutator({
        on: [Thing],
        mutate({ object: draft }) {
          for (const one of edits) applyEdit(draft.spec, one);
          result = JSON.stringify(draft);
        },
      });
      const review = reviewFor(object);
      const decision = await runPolicy(bindPolicy(mutator), review.request, { place: {} });
      const { response } = encodeAnswer(review, { decisions: [decision], patch: decision.patch });
      const patch = response.patch ? JSON.parse(Buffer.from(response.patch, 'base64')) : [];
      expect(response.allowed).toBe(true);
      expect(applied(object, patch)).toEqual(JSON.parse(result));
      expect(JSON.stringify(object)).toBe(sent);
    },
  );
  await fc.assert(property, { numRuns: 1000 });
});

test('any value can be patched into any other, and into itself with nothing', () => {
  const property = fc.property(value, value, (before, after) => {
    expect(applied({ root: before }, derivePatch({ root: before }, { root: after }))).toEqual({
      root: after,
    });
    expect(derivePatch(before, plain(before))).toEqual([]);
  });
  fc.assert(property, { numRuns: 1000 });
});

test.each([
  ['an item put first', [1, 2, 3], [0, 1, 2, 3], [{ op: 'add', path: '/0', value: 0 }]],
  ['an item dropped', [1, 2, 3], [1, 3], [{ op: 'remove', path: '/1' }]],
  [
    'a named item edited behind a new one',
    [{ name: 'app', image: 'a' }],
    [{ name: 'sidecar' }, { name: 'app', image: 'b' }],
    [
      { op: 'add', path: '/0', value: { name: 'sidecar' } },
      { op: 'replace', path: '/1/image', value: 'b' },
    ],
  ],
])('%s is patched alone', (_, before, after, patch) => {
  expect(derivePatch(before, after)).toEqual(patch);
});

const circular = {};
circular.self = circular;
test.each([[Number.NaN], [new Date(0)], [new Map()], [() => {}], [[undefined]], [circular]])(
  '%o is refused, not distorted',
  (bad) => {
    expect(() => derivePatch({ a: {} }, { a: bad })).toThrow(TypeError);
  },
);
