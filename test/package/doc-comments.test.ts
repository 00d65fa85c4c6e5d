import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { packagePath } from '../../infra/package-root.ts';
import { folderWith } from '../harness/files.ts';

const { paths } = JSON.parse(readFileSync(packagePath('tsconfig.json'), 'utf8')).compilerOptions;

const DECLARATION =
  /(\*\/\s+)?^export (?:async |abstract )?(?:const|function\*?|class|interface|type) (\w+)/gm;
const REEXPORT = /^export (?:type )?(?:\*|\{([^}]*)\}) from '([^']+)'/gm;

/** Each name that a module exports, and whether any of its declarations has a doc comment. */
function exportsOf(file) {
  const source = readFileSync(file, 'utf8');
  const found = new Map();
  for (const [, comment, name] of source.matchAll(DECLARATION))
    found.set(name, found.get(name) || Boolean(comment));
  for (const [, list, from] of source.matchAll(REEXPORT)) {
    const theirs = from.startsWith('.') ? exportsOf(join(dirname(file), from)) : new Map();
    const names = list?.match(/(?<!as )\b(?!type |as )\w+/g) ?? theirs.keys();
    for (const name of names) found.set(name, theirs.get(name) ?? false);
  }
  return found;
}

const undocumented = (file) => [...exportsOf(file)].flatMap(([name, has]) => (has ? [] : name));

test.each(Object.entries(paths))('every export of %s has a doc comment', (_, [source]) => {
  expect(exportsOf(packagePath(source)).size).toBeGreaterThan(0);
  expect(undocumented(packagePath(source))).toEqual([]);
});

test('a missing comment is found behind a re-export', () => {
  const dir = folderWith({
    'index.ts': "export { told, type Bare } from './parts.ts';",
    'parts.ts': '/** Why. */\nexport const told = 1;\n// A remark.\nexport type Bare = 1;',
  });
  expect(undocumented(join(dir, 'index.ts'))).toEqual(['Bare']);
});
