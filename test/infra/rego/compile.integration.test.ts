import { chmodSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { compileRego } from '../../../infra/rego/compile.ts';
import { RegoProgram } from '../../../shared/rego/program.ts';
import { folderWith } from '../../harness/files.ts';
import { describeWith, programPath } from '../../harness/parts.ts';

function violationsOf(given) {
  const { templates, files } = compileRego(given);
  const program = new RegoProgram((name) => files.get(name));
  return templates.map(({ entrypoint, problems }) =>
    problems.length > 0 ? problems : program.violations(entrypoint, { review: {} }),
  );
}

const saying = (expression) => ({ rego: `package a\nviolation[${expression}] { true }` });

afterEach(() => void vi.unstubAllEnvs());

test('no templates need no opa', () => {
  vi.stubEnv('GATEHOUSE_OPA', '/nowhere/opa');
  expect(compileRego([]).files.size).toBe(0);
  expect(() => compileRego([saying('1')])).toThrow(
    /not found\. Install .* PATH or name it in GATEHOUSE_OPA/,
  );
});

describeWith(['opa'], 'compiling Rego', () => {
  test('keeps apart templates and libs that share their names, in either version', () => {
    const withLib = (head, word) => ({
      rego: `package a\n${head}`,
      libs: [`package lib.words\nword := "${word}"`],
    });
    expect(
      violationsOf([
        withLib('import data.lib.words\nviolation[words.word] { true }', 'one'),
        withLib('violation[x] { "é😀" != "data.lib";\tx := data["lib"].words.word }', 'two'),
        {
          ...withLib('import data.lib\nviolation contains lib.words.word if true', 'three'),
          version: 'v1',
        },
        withLib('import rego.v1\nviolation contains data.lib.words.word', 'four'),
        withLib('violation[data.lib.words.word] { false } { true }', 'five'),
        { rego: 'package a["b-c"]\r\nviolation["six"] { true }\r\n' },
      ]),
    ).toEqual([['one'], ['two'], ['three'], ['four'], ['five'], ['six']]);
  });

  test('places the problems of every template in its own text, whatever their stage', () => {
    const lib = 'package lib.a\nb := 1\nc { "é😀" != data.lib.a.b; nothing(1) }';
    const at = (row, column, message) => expect.objectContaining({ row, column, message });
    expect(
      violationsOf([
        { rego: 'package a\nviolation[1] { ) }' },
        { ...saying('1'), libs: ['package lib.b', lib] },
        saying('unbound'),
        saying('count(1)'),
        { rego: 'package a\nviolation[1] { http.send({}); external_data({}) }' },
        saying('data.secrets.x'),
        { rego: 'package a\ndeny[1] { true }' },
        { ...saying('1'), version: 'v1' },
        saying('"sound"'),
      ]),
    ).toEqual([
      [at(2, 16, expect.stringContaining('unexpected )'))],
      [
        {
          lib: 1,
          row: 3,
          column: 27,
          offset: lib.indexOf('nothing'),
          message: 'undefined function nothing',
        },
      ],
      [at(2, 11, 'var unbound is unsafe')],
      [at(2, 11, expect.stringContaining('count: invalid argument'))],
      [
        at(2, 16, 'the built-in http.send is not supported'),
        at(2, 31, 'the built-in external_data is not supported'),
      ],
      [at(2, 11, 'data.secrets cannot be read; a template has only data.inventory and data.lib')],
      [at(1, 1, 'it has no rule named violation')],
      expect.arrayContaining([at(2, 1, expect.stringContaining('`if` keyword is required'))]),
      ['sound'],
    ]);
  });

  test('adds a package only for Rego that needs it', () => {
    const filesFor = (expression) => [...compileRego([saying(expression)]).files.keys()];
    expect(filesFor('regex.match("a", input.a)')).toEqual(['rego.wasm']);
    expect(filesFor('regex.split("a", input.a)')).toEqual(['rego.wasm', 'rego-re2js.cjs']);
  });

  test('runs opa again only for what changed, or is damaged in the cache', () => {
    const folder = folderWith({ log: '' });
    const [opa, log] = [join(folder, 'opa'), join(folder, 'log')];
    writeFileSync(opa, `#!/bin/sh\necho "$1" >> '${log}'\nexec '${programPath('opa')}' "$@"\n`);
    chmodSync(opa, 0o755);
    vi.stubEnv('GATEHOUSE_OPA', opa).stubEnv('XDG_CACHE_HOME', folder);
    const commandsFor = (...words) => {
      writeFileSync(log, '');
      expect(violationsOf(words.map((word) => saying(`"${word}"`)))).toEqual(
        words.map((word) => [word]),
      );
      return readFileSync(log, 'utf8').trim().replaceAll('\n', ' ');
    };
    const all = 'version parse capabilities capabilities build';
    expect(commandsFor('a')).toBe(all);
    expect(commandsFor('a')).toBe('version');
    expect(commandsFor('a', 'b')).toBe('version parse build');
    const cache = join(folder, 'gatehouse/rego');
    for (const entry of readdirSync(cache)) writeFileSync(join(cache, entry), 'cut short');
    expect(commandsFor('a')).toBe(all);
  });
});
