import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { loadDeployment } from '../../infra/config/load.ts';
import { builtInNames } from '../../infra/loaders/built-ins.ts';
import { packagePath } from '../../infra/package-root.ts';
import { CONTROLS } from '../../shared/pod-security/controls.ts';
import { configFile } from '../harness/files.ts';

const read = (path) => readFileSync(packagePath(path), 'utf8');
const snippets = (page, language) =>
  read(`docs/${page}`).match(new RegExp(`(?<=\`\`\`${language}\n)[^]*?(?=\`\`\`)`, 'g'));

test('every config in the reference loads', () => {
  for (const snippet of snippets('reference/policies.md', 'yaml')) {
    const { functions } = loadDeployment(configFile(`name: platform\n${snippet}`));
    expect(functions, snippet).not.toEqual([]);
  }
});

test('the code in the page on pod policies is that of the tested examples', () => {
  const dir = 'examples/pod-policies';
  const sources = readdirSync(packagePath(dir)).map((file) => read(`${dir}/${file}`));
  for (const snippet of snippets('write/pod-policies.md', 'ts'))
    expect(sources.join()).toContain(snippet);
});

test('the migration tables link to built-ins that exist', () => {
  const linked = read('docs/migrate/built-in-counterparts.md').match(/(?<=\/policies\.md#)[^)]+/g);
  expect(builtInNames()).toEqual(expect.arrayContaining(linked));
});

test.each(['reference/policies.md', 'migrate/built-in-counterparts.md'])(
  '%s has a row for every control',
  (page) => {
    for (const control of Object.keys(CONTROLS)) {
      expect(read(`docs/${page}`)).toMatch(
        new RegExp(`\\| (\`runAsNonRoot\`, )?\`${control}\`[ ,]`),
      );
    }
  },
);
