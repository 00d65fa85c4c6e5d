import { runInNewContext } from 'node:vm';
import { beforeAll, expect, test, vi } from 'vitest';
import { compileRego } from '../../../infra/rego/compile.ts';
import { MAX_NESTING } from '../../../shared/json/values.ts';
import { wasm } from '../../../shared/rego/abi.ts';
import { RegoProgram } from '../../../shared/rego/program.ts';
import { describeWith } from '../../harness/parts.ts';

const RULES = {
  echo: 'violation[input] { true }',
  size: 'violation[count(input.review.items)] { true }',
  inventory: 'violation[name] { data.inventory.cluster.v1.Node[name] }',
  conflict: 'limit = each { each := input.review.limits[_] }\nviolation[limit] { true }',
  endless: 'violation[1] { n := input.review.items; n[a]; n[b]; n[c]; a == -1; [b, c] == [a, a] }',
  greedy:
    'violation[count(all)] { all := [[a, b] | a := input.review.items[_]; b := input.review.items[_]] }',
  failing: 'violation["passed over"] { not units.parse(input.review.size) }',
  regex:
    'violation[name] { name := input.review.names[_]; regex.match(input.parameters.pattern, name) }',
  edit: 'violation[name] { name := input.review.name with input.review.name as "edited" }',
};
const numbers = (length) => Array.from({ length }, (_, at) => at);

describeWith(['opa'], 'a Rego program', () => {
  let compiled;
  beforeAll(() => {
    compiled = compileRego(
      Object.values(RULES).map((rules) => ({ rego: `package test\n${rules}` })),
    );
    expect(compiled.templates.flatMap(({ problems }) => problems)).toEqual([]);
  });

  function start() {
    const program = new RegoProgram((name) => compiled.files.get(name));
    const entrypoint = (name) => compiled.templates[Object.keys(RULES).indexOf(name)].entrypoint;
    return (name, review, more?) => program.violations(entrypoint(name), { review, ...more });
  }

  /** Each memory that is made from now on. */
  function watchMemories() {
    const made = [];
    const { Memory } = wasm;
    vi.spyOn(wasm, 'Memory').mockImplementation(function (this: unknown, pages) {
      made.push(new Memory(pages));
      return made.at(-1);
    });
    return made;
  }

  test('keeps values exact, whatever their keys', () => {
    const review = {
      big: 2n ** 63n - 1n,
      small: 1e-7,
      text: 'é😀\0"\\ud83d',
      ['__proto__']: [null, 0.1],
    };
    expect(start()('echo', review)).toEqual([{ review, parameters: {} }]);
  });

  test('reads half a surrogate pair as Go does', () => {
    expect(start()('echo', { text: 'a\ud83d' })[0].review).toEqual({ text: 'a\ufffd' });
  });

  test('takes the deepest object that a review may hold', () => {
    const review = numbers(MAX_NESTING).reduce((inner) => ({ inner }), {});
    expect(start()('echo', review)[0].review).toEqual(review);
  });

  test('gives each evaluation its own parameters and data, and the review unchanged', () => {
    const run = start();
    const review = { name: 'web', names: ['ab', 'ba'] };
    const data = { inventory: { cluster: { v1: { Node: { b: {}, a: {} } } } } };
    for (let round = 0; round < 2; round++) {
      expect(run('regex', review, { parameters: { pattern: '^a' } })).toEqual(['ab']);
      expect(run('regex', review, { parameters: { pattern: '^b' } })).toEqual(['ba']);
      expect(run('inventory', review, { data })).toEqual(['a', 'b']);
      expect(run('inventory', review)).toEqual([]);
      expect(run('edit', review)).toEqual(['edited']);
      expect(run('echo', review)).toEqual([{ review, parameters: {} }]);
    }
  });

  test("takes a built-in's error as undefined", () => {
    expect(start()('failing', { size: 'large' })).toEqual(['passed over']);
  });

  test('says where a rule has two values, and goes on', () => {
    const run = start();
    expect(() => run('conflict', { limits: [1, 2] })).toThrow(/^rego, line 2: .*conflict/);
    expect(run('conflict', { limits: [1, 1] })).toEqual([1]);
  });

  test('goes on after an interruption', () => {
    const run = start();
    const review = { items: numbers(5000) };
    const work = () => run('endless', review);
    expect(() => runInNewContext('work()', { work }, { timeout: 100 })).toThrow('timed out');
    expect(run('size', review)).toEqual([5000]);
  });

  test('fails an evaluation that needs too much memory, and goes on', () => {
    const run = start();
    expect(() => run('greedy', { items: numbers(5000) })).toThrow(
      /needs more than \d+ MB of memory/,
    );
    expect(run('greedy', { items: [1, 2] })).toEqual([4]);
  });

  test('does not grow with the number of reviews, and lets go of what a huge one took', () => {
    const [run, memories] = [start(), watchMemories()];
    const parameters = { pattern: '^a' };
    const small = () =>
      expect(run('regex', { names: ['a', 'b'.repeat(20_000)] }, { parameters })).toEqual(['a']);
    small();
    const first = memories[0].buffer.byteLength;
    numbers(500).forEach(small);
    expect(memories.map(({ buffer }) => buffer.byteLength)).toEqual([first]);

    const huge = { items: numbers(300_000).map((at) => ({ at })) };
    expect([run('size', huge), run('size', huge), memories.length]).toEqual([
      [300_000],
      [300_000],
      1,
    ]);
    small();
    expect(memories[1].buffer.byteLength).toBe(first);
  });
});
