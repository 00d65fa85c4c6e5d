import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { moduleImporter } from '../../../infra/loaders/modules.ts';
import { policyFileIn } from '../../../infra/loaders/stack-traces.ts';
import { folderWith } from '../../harness/files.ts';

function importerOf(files, ...expected) {
  const dir = realpathSync(folderWith(files));
  const at = (file) => join(dir, file);
  const importNow = moduleImporter(expected.map(at));
  return { at, load: (file) => importNow(at(file)) };
}

const counting = "import { next } from './count.ts'; export default [next(), import.meta.url];";
const count = 'let count = 0; export const next = () => ++count;';

test('modules that are compiled together share no state, and each has its own URL', () => {
  const files = { 'a.ts': counting, 'b.ts': counting, 'count.ts': count };
  const { at, load } = importerOf(files, 'a.ts', 'b.ts');
  for (const file of ['a.ts', 'b.ts', 'a.ts']) {
    expect(load(file).exported).toEqual([1, pathToFileURL(at(file)).href]);
  }
});

test('each has only its own sources, and runs no other', () => {
  const files = { 'a.ts': counting, 'count.ts': count, 'b/index.ts': "throw new Error('ran');" };
  const { at, load } = importerOf(files, 'a.ts', 'b');
  expect(load('a.ts').sources).toEqual([at('a.ts'), at('count.ts')]);
  expect(() => load('b')).toThrow('ran');
});

test('a file that two of them import in different ways is a source of both', () => {
  const files = {
    'a.ts': "export { default } from './limits.json' with { type: 'json' };",
    'b.ts': "export { default } from './limits.json';",
    'limits.json': '{}',
  };
  const { at, load } = importerOf(files, 'a.ts', 'b.ts');
  for (const file of ['a.ts', 'b.ts'])
    expect(load(file).sources).toEqual([at(file), at('limits.json')]);
});

test('one that does not compile has its own error, and the others load', () => {
  const files = {
    'good.ts': 'export default 1;',
    'syntax.ts': '\nexport const = ;',
    'typo.ts': "import { Pood } from 'gatehouse'; export default () => Pood;",
  };
  const { load } = importerOf(files, ...Object.keys(files));
  expect(load('good.ts').exported).toBe(1);
  expect(() => load('syntax.ts')).toThrow(/^[^;]*syntax\.ts:2: Expected identifier/);
  expect(() => load('typo.ts')).toThrow(/typo\.ts:1: No matching export .* "Pood"$/);
});

test('a stack trace tells which of them is running', () => {
  const calling = 'export default (call) => call();';
  const { at, load } = importerOf({ 'a.ts': calling, 'b.ts': calling }, 'a.ts', 'b.ts');
  const running = () => policyFileIn(new Error().stack);
  for (const file of ['a.ts', 'b.ts']) expect(load(file).exported(running)).toBe(at(file));
  expect(running()).toBeUndefined();
});
