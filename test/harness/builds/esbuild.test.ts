import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { compile } from '../../../infra/compiler/compile.ts';
import { packagePath } from '../../../infra/package-root.ts';
import { folderWith } from '../files.ts';

afterEach(() => vi.unstubAllEnvs());

test("a build of the checkout's code is kept, under its own options", () => {
  const builds = folderWith();
  vi.stubEnv('GATEHOUSE_TEST_BUILDS', builds);
  const entryPoints = [packagePath('shared/kubernetes/names.ts')];
  const [first, other, again] = ['esm', 'cjs', 'esm'].map((format) =>
    compile({ entryPoints, format }),
  );
  expect(again).toEqual(first);
  expect(other.code).not.toBe(first.code);
  expect(readdirSync(builds)).toHaveLength(2);
});

test('a file that a test rewrites is built again', () => {
  const file = join(folderWith({ 'policy.ts': 'export default "before";' }), 'policy.ts');
  expect(compile({ entryPoints: [file], format: 'esm' }).code).toContain('before');
  writeFileSync(file, 'export default "after";');
  expect(compile({ entryPoints: [file], format: 'esm' }).code).toContain('after');
});
