import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { compile } from '../../infra/compiler/compile.ts';
import { configSchema } from '../../infra/config/schema.ts';
import { builtInNames } from '../../infra/loaders/built-ins.ts';
import { loadDefinition } from '../../infra/loaders/load.ts';
import { packagePath } from '../../infra/package-root.ts';

const read = (file) => readFileSync(packagePath(file), 'utf8');
const { paths } = JSON.parse(read('tsconfig.json')).compilerOptions;

async function exportsOf([subpath, [source]]) {
  // Types leave nothing at run time, so they are read from the text.
  const typeLists = [...read(source).matchAll(/export type \{([^}]*)\}|\btype (\w+)/g)];
  const types = typeLists.flatMap(([, list, one]) => (list ?? one).match(/\w+/g));
  const values = Object.keys(await import(packagePath(source)));
  return [...values, ...types.map((name) => `type ${name}`)].map((name) => `${subpath}: ${name}`);
}

async function flagsOf(file) {
  const name = file.replace('.ts', '');
  const command = (await import(packagePath(`infra/cli/commands/${file}`)))[name];
  const parts = [
    ...command.registeredArguments.map((argument) => `<${argument.name()}>`),
    ...command.options.map(({ flags, argChoices }) => [flags, ...(argChoices ?? [])].join(' ')),
  ];
  return parts.map((part) => `command ${name} ${part}`);
}

/** Every key path of a zod schema, with `*` for a name that users choose. */
function keysOf(schema, prefix) {
  const walk = (node, path) => [
    ...Object.entries(node.properties ?? {}).flatMap(([key, child]) => [
      `${path}.${key}`,
      ...walk(child, `${path}.${key}`),
    ]),
    ...[node.additionalProperties, node.items].flatMap((child) =>
      child ? walk(child, `${path}.*`) : [],
    ),
    ...(node.anyOf ?? []).flatMap((choice) => walk(choice, path)),
  ];
  return walk(z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' }), prefix);
}

test('the public surface only grows', async () => {
  const lines = [
    ...(await Promise.all(Object.entries(paths).map(exportsOf))),
    ...(await Promise.all(readdirSync(packagePath('infra/cli/commands')).map(flagsOf))),
    keysOf(configSchema, 'config'),
    ...builtInNames().map((name) => [
      `built-in ${name}`,
      ...keysOf(loadDefinition(name, '.').definition.params, `built-in ${name} params`),
    ]),
  ];
  const surface = [...new Set(lines.flat())].sort();
  await expect(`${surface.join('\n')}\n`).toMatchFileSnapshot('public-surface.txt');
});

test('package.json exports each subpath', () => {
  const { exports } = JSON.parse(read('package.json'));
  for (const [subpath, [source]] of Object.entries(paths)) {
    expect(exports[subpath.replace('gatehouse', '.')]).toBe(`./lib/${source.slice(2, -3)}.js`);
  }
});

test.each(Object.keys(paths).filter((subpath) => subpath !== 'gatehouse/cdk'))(
  '%s brings in no CDK',
  (subpath) => {
    const contents = `export * from '${subpath}';`;
    const stdin = { contents, resolveDir: packagePath('.') };
    expect(compile({ stdin, format: 'esm' }).code).not.toMatch(/aws-cdk-lib|\/constructs\//);
  },
);
