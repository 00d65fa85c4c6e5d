import { expect, test } from 'vitest';
import { readAsKubectl } from '../../../infra/yaml/kubectl.ts';
import { parseJson } from '../../../shared/json/codec.ts';
import { describeWith, programPath } from '../../harness/parts.ts';
import { run } from '../../harness/processes.ts';

const HEAD = 'apiVersion: example.com/v1\nkind: Sample\nmetadata: {name: a}\n';
const JSON_SAMPLE = '{"apiVersion":"example.com/v1","kind":"Sample","metadata":{"name":"a}{"}}';
const read = (text) => [...readAsKubectl(text)];

const SCALARS = `y Y n yes No ON off oN True tRue ~ null Null nUll 0 -0 007 0644 0o17 089 0x1F -0x1f
  0b11 1_000 1__0 _1 +1 1. .5 -.5 1e3 1E+3 1e 1.5e-3 1:30 190:20:30 2030-01-31 2030-01-31T12:00:00Z
  1.2.3 0x 9223372036854775807 9007199254740993 -9223372036854775808 = 500m 1Gi 1e400 "yes" '1'`;

const READABLE = {
  scalars: `${HEAD}spec:\n${SCALARS.split(/\s+/)
    .map((text) => `- ${text}\n`)
    .join('')}`,
  tags: `${HEAD}spec: [!!str 1, !!int "2", !!float 3, !!bool "yes", !!binary aGk=, !custom 4]`,
  'keys that are not text': `${HEAD}spec: {on: a, 0x10: b, 1.5: c, __proto__: d}`,
  'a repeated key': `${HEAD}spec: {a: 1, a: 2}`,
  merges: `${HEAD}a: &a {x: 1, z: 1}\nb: &b {x: 2, w: 2}\nc: {<<: [*a, *b], z: 3}\nd: {x: 9, <<: *a}`,
  'an anchor that is set twice': `${HEAD}a: &v 1\nb: *v\nc: &v 2\nd: *v`,
  'block scalars': `${HEAD}a: |\n  one\n  ---x\n\nb: >-\n  two\n  three\nc: |+\n  four\n\n`,
  'a block scalar with no last newline': `${HEAD}a: |\n  one`,
  'CRLF and a BOM': `\uFEFF${HEAD}a: |\n  one\n  two\n`.replaceAll('\n', '\r\n'),
  'empty documents': `---\n# note\n--- # note\n${HEAD}---\n\n---\n${HEAD}...\n---\n`,
  'a loosely indented list': `${HEAD}spec:\n  args: [\n  "a",\n"b"\n  ]\n  next: 1`,
  'a loosely indented string': `${HEAD}spec:\n  text: "one\n  two"\n  next: 1`,
  'a comment against a quote': `${HEAD}a: "text"# note`,
  'JSON with tabs': JSON.stringify(JSON.parse(JSON_SAMPLE), null, '\t'),
  'JSON objects in a row': `${JSON_SAMPLE}\n${JSON_SAMPLE}${JSON_SAMPLE}`,
};

const UNREADABLE = [
  ['a tab for indentation', `${HEAD}spec:\n\ta: 1`, 5, 'Tabs are not allowed'],
  ['an open quote', `${HEAD}a: "s3cret`, 4, 'Missing closing "quote'],
  ['content after ---', `${HEAD}--- s3cret: 1`, 4, 'only a comment may follow ---'],
  ['an unknown alias', `${HEAD}a: *s3cret`, 4, 'follows no complete anchor'],
  ['an alias to itself', `${HEAD}a: &a [*a]`, 4, 'follows no complete anchor'],
  ['an alias across documents', `${HEAD}a: &a 1\n---\n${HEAD}a: *a`, 9, 'follows no complete'],
  ['infinity', `${HEAD}a: .inf`, 4, 'JSON has no such number'],
  ['a template', `${HEAD}a: {{ .Values.s3cret }}`, 4, 'render it first'],
  ['a merge of text', `${HEAD}a: {<<: s3cret}`, 4, '<< merges a map'],
  ['a wrong tag', `${HEAD}a: !!int s3cret`, 4, 'is not a !!int'],
];

describeWith(['kubernetes'], 'beside kubectl itself', () => {
  const args = ['patch', '--local', '-f', '-', '--type=merge', '-p', '{}', '-o', 'json'];
  const kubectl = (input) => run(programPath('kubectl'), args, { input });

  test.each(Object.entries(READABLE))('%s: the values are the same', async (_, text) => {
    const { stdout, stderr } = await kubectl(text);
    expect(stderr).toBe('');
    const theirs = stdout.split(/(?<=^\}\n)(?=\{)/m).map(parseJson);
    expect(read(text).map((document) => document.value ?? document)).toEqual(theirs);
  });

  test.each(UNREADABLE)('%s: kubectl refuses it too', async (_, text) => {
    expect((await kubectl(text)).code).toBe(1);
  });
});

test.each([
  ...UNREADABLE,
  ['a second document without ---', `${HEAD}...\na: 1`, 5, 'kubectl would ignore this'],
  ['a comment that hides a key', `${HEAD}# note\u2028a: 1`, 4, 'Unicode line separator'],
  ['CR alone', `${HEAD}---\n${HEAD}`.replaceAll('\n', '\r'), 4, 'the lines end in CR alone'],
  ['a no-break space', `${HEAD}a:\u00a01\nb: 2`, 4, 'the line holds a no-break space'],
  ['deep brackets', `${HEAD}a: ${'['.repeat(10_000_000)}`, 4, 'nested over 512 deep'],
  ['deep lists', `${HEAD}a:\n${'- '.repeat(5_000_000)}`, 5, 'nested over 512 deep'],
  ['a value of many lines', `${HEAD}a: |+\n${' x\n'.repeat(2_000_001)}`, 5, 'over 2,000,000 lines'],
  [
    'blank lines without end',
    `${HEAD}${'\n'.repeat(2_000_000)}`,
    expect.any(Number),
    'blank lines in a row',
  ],
  ['a huge document', `${HEAD}a: ${'x'.repeat(16_000_000)}`, 1, 'is over 16 MB'],
])('%s is named with its line, and not quoted', (_, text, line, message) => {
  const mistakes = read(text).filter((entry) => entry.message);
  expect(mistakes).toEqual([{ line, message: expect.stringContaining(message) }]);
  expect(mistakes[0].message).not.toContain('s3cret');
});

test.each([
  ['lists', (alias) => `[${Array(10).fill(alias)}]`],
  ['merges', (alias) => `{a: {<<: ${alias}}, b: {<<: ${alias}}, c: {<<: ${alias}}}`],
])('an alias bomb of %s is refused without being expanded', (_, repeat) => {
  // Written out, either would be larger than any memory.
  const levels = Array.from(
    { length: 60 },
    (_, at) => `l${at + 1}: &l${at + 1} ${repeat(`*l${at}`)}`,
  );
  expect(read(`${HEAD}l0: &l0 {a: b}\n${levels.join('\n')}`)).toMatchObject([
    { message: 'aliases expand to over 3 MiB, more than an API server takes' },
  ]);
});

test('nesting up to the limit is read', () => {
  expect(read(`${'['.repeat(511)}1${']'.repeat(511)}`)[0].value.flat(Infinity)).toEqual([1]);
});

test('a mistake hides no other document, and lines count from the top of the file', () => {
  const [mistake, document] = read('a: [\r\n---\r\n# note\r\nb:\r\n  - &c {d: 1}\r\n  - *c\r\n');
  expect(mistake.line).toBe(1);
  const paths = [[], ['b', 1], ['b', 1, 'd'], ['b', 0, 'absent']];
  expect(paths.map(document.lineOf)).toEqual([4, 6, 5, 5]);
});
