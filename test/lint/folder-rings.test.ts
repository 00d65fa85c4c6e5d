import { expect, test } from 'vitest';
import { folderWith } from '../harness/files.ts';
import { startTypeScript } from '../harness/processes.ts';
import { folderRings } from './folder-rings.ts';

const compilerOptions = { noEmit: true, allowImportingTsExtensions: true, noLib: true, types: [] };
const project = (files) =>
  folderWith({ 'tsconfig.json': JSON.stringify({ compilerOptions }), ...files });
const importing = (...files) => files.map((file) => `import '${file}';`).join('\n');

test.each([
  "import { one } from '../a/two.ts';",
  "import type {\r\n  One,\r\n} from '../a/two.ts';",
  'export * from "../a/two.ts";',
  "export type { One } from '../a/two.ts';",
  "export const later = () => import('../a/two.ts');",
  "export type Two = import('../a/two.ts').One;",
])('%j closes a ring', (text) => {
  const files = { 'a/one.ts': importing('../b/one.ts'), 'a/two.ts': '', 'b/one.ts': text };
  expect(folderRings(project(files))).toEqual([
    ['a/one.ts imports b/one.ts', 'b/one.ts imports a/two.ts'],
  ]);
});

test('a folder and its subfolder are two folders', () => {
  const files = {
    'a/index.ts': importing('./inner/one.ts'),
    'a/params.ts': '',
    'a/inner/one.ts': importing('../params.ts'),
  };
  expect(folderRings(project(files))).toEqual([
    ['a/index.ts imports a/inner/one.ts', 'a/inner/one.ts imports a/params.ts'],
  ]);
});

test('two roads to one folder are no ring, nor is an import in a comment or a string', () => {
  const files = {
    'a/one.ts': importing('../b/one.ts', '../c/one.ts', './two.ts'),
    'a/two.ts': '',
    'b/one.ts': importing('../c/one.ts'),
    'c/one.ts': "// import '../a/one.ts';\nexport const code = `\nimport '../a/one.ts';`;",
  };
  expect(folderRings(project(files))).toEqual([]);
});

test('the command fails on a longer ring, and names its imports', async () => {
  const cwd = project({
    'a/one.ts': importing('../b/one.ts'),
    'a/two.ts': '',
    'b/one.ts': importing('../c/one.ts'),
    'c/one.ts': importing('../a/two.ts'),
  });
  expect(await startTypeScript('test/lint/main.ts', [], { cwd }).done).toMatchObject({
    code: 1,
    stderr: `These folders import each other. Move code until they import one way:
  a/one.ts imports b/one.ts
  b/one.ts imports c/one.ts
  c/one.ts imports a/two.ts
`,
  });
});
