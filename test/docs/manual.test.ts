import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { functionSchema } from '../../infra/config/function-schema.ts';
import { loadDeployment } from '../../infra/config/load.ts';
import { configSchema } from '../../infra/config/schema.ts';
import { packagePath } from '../../infra/package-root.ts';
import { toYaml } from '../../infra/yaml/write.ts';
import { boundPolicy } from '../harness/admission-policies.ts';
import { configFile } from '../harness/files.ts';

const read = (page) => readFileSync(packagePath(page), 'utf8');
const docs = readdirSync(packagePath('docs'), { recursive: true })
  .filter((name) => name.endsWith('.md'))
  .map((name) => `docs/${name}`);

const anchorsOf = (page) =>
  [...read(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

describe.each(['README.md', 'CONTRIBUTING.md', ...docs])('%s', (page) => {
  test('links only to files and headings that exist', () => {
    const links = [...read(page).matchAll(/\]\((?!https?:)([^)#\s]*)(?:#([^)]+))?\)/g)];
    const broken = links.filter(([, file, anchor]) => {
      const target = file ? join(dirname(page), file) : page;
      return !existsSync(packagePath(target)) || (anchor && !anchorsOf(target).includes(anchor));
    });
    expect(broken.map(([link]) => link)).toEqual([]);
  });

  test('shows only commands and flags that exist', async () => {
    for (const [, name, rest] of read(page).matchAll(/npx gatehouse (\w+)([^\n`#|&]*)/g)) {
      const { options } = (await import(packagePath(`infra/cli/commands/${name}.ts`)))[name];
      const known = ['--help', ...options.map(({ long }) => long)];
      expect(known).toEqual(expect.arrayContaining(rest.match(/--[\w-]+/g) ?? []));
    }
  });
});

test('the README lists every page', () => {
  expect(docs.filter((page) => !read('README.md').includes(`](${page})`))).toEqual([]);
});

test.each([
  'README.md',
  ...['configuration', 'cost', 'security'].map((name) => `docs/reference/${name}.md`),
])('the config in %s loads', (page) => {
  const [, config] = /```yaml\n(.*?)```/s.exec(read(page));
  const folder = {
    'policies/rule.yaml': toYaml(boundPolicy('rule', { validations: [{ expression: 'true' }] })),
  };
  expect(loadDeployment(configFile(config, folder)).functions).toHaveLength(2);
});

test('every key of the config is documented', () => {
  const keys = Object.keys({ ...configSchema.shape, ...functionSchema.shape });
  expect(
    keys.filter((key) => !read('docs/reference/configuration.md').includes(`\`${key}\``)),
  ).toEqual([]);
});
