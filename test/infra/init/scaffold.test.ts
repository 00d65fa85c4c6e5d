import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadDeployment } from '../../../infra/config/load.ts';
import { scaffold } from '../../../infra/init/scaffold.ts';
import { packagePath } from '../../../infra/package-root.ts';
import { folderWith } from '../../harness/files.ts';

const read = (...path) => readFileSync(join(...path), 'utf8');

test('a new folder gets a config that loads, and depends on the package that wrote it', () => {
  const dir = join(folderWith(), 'new/admission');
  scaffold(dir, 'fleet.yaml');
  expect(loadDeployment(join(dir, 'fleet.yaml')).functions).toHaveLength(2);
  expect(JSON.parse(read(dir, 'cdk.json')).app).toMatch(/gatehouse synth --config fleet.yaml$/);
  expect(JSON.parse(read(dir, 'cdk.json')).context).toEqual(
    JSON.parse(read(packagePath('node_modules/aws-cdk-lib/recommended-feature-flags.json'))),
  );
  expect(JSON.parse(read(dir, 'package.json')).dependencies.gatehouse).toBe(
    `file:${packagePath('.')}`,
  );
});

test('an existing project loses nothing', () => {
  const own = { name: 'infra', scripts: { test: 'jest' }, devDependencies: { 'aws-cdk': '2.1.0' } };
  const dir = folderWith({
    'package.json': `\uFEFF${JSON.stringify(own)}\r\n`,
    'cdk.json': '{}',
    '.gitignore': 'dist/\r\n*.log',
  });
  expect(scaffold(dir, 'gatehouse.yaml')).toContainEqual({
    file: join(dir, 'cdk.json'),
    outcome: 'kept',
  });
  const merged = JSON.parse(read(dir, 'package.json'));
  expect(merged).toMatchObject(own);
  expect(merged.type).toBeUndefined();
  expect(Object.keys(merged.scripts)).toEqual(['test', 'test:policies']);
  expect(Object.keys(merged.dependencies)).toEqual(['gatehouse', '@types/node', 'tsx', 'zod']);
  expect(read(dir, 'cdk.json')).toBe('{}');
  expect(read(dir, '.gitignore')).toBe(
    'dist/\n*.log\nnode_modules/\ncdk.out/\nlayers/\n.gatehouse/\n',
  );
});

test.each([
  [{ 'gatehouse.yaml': 'name: mine' }, 'gatehouse.yaml', 'a project already'],
  [{ 'package.json': '{ broken' }, 'gatehouse.yaml', 'package.json cannot be read'],
  [{}, 'a.yaml; reboot', 'give a plain file name'],
])('%j with the config %s is refused, and nothing is written', (files, config, message) => {
  const dir = folderWith(files);
  expect(() => scaffold(dir, config)).toThrow(message);
  expect(readdirSync(dir)).toEqual(Object.keys(files));
});
