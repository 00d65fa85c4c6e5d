import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { builtInModules } from '../../../infra/loaders/built-ins.ts';

test('a folder is one built-in if it has an index.ts, and otherwise one for each of its files', () => {
  const root = mkdtempSync(join(tmpdir(), 'functions-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const file of [
    '.DS_Store',
    'one/index.ts',
    'one/params.ts',
    'several/first.ts',
    'several/second.ts',
    'several/notes.md',
    'several/inner/code.ts',
  ]) {
    mkdirSync(dirname(join(root, file)), { recursive: true });
    writeFileSync(join(root, file), '');
  }
  expect(Object.fromEntries(builtInModules(root))).toEqual({
    one: join(root, 'one/index.ts'),
    'several-first': join(root, 'several/first.ts'),
    'several-second': join(root, 'several/second.ts'),
  });
});
