import { join } from 'node:path';
import { expect, test } from 'vitest';
import { compileTemplates } from '../../../../shared/dry-run/index.ts';
import { Store } from '../../../../shared/dry-run/model/store.ts';
import { runTrial } from '../../../../shared/dry-run/trial.ts';
import { startDeadline } from '../../../../shared/policy/deadline.ts';
import { folderWith } from '../../../harness/files.ts';

const object = (namespace, name, app) => ({
  metadata: { namespace, name, labels: { 'a.b/app': app } },
});
const stores = {
  things: new Store(
    [
      object('b', 'one', 'x'),
      object('a', 'two', 'x'),
      object('a', 'one', 'x'),
      object('a', 'six', 'y'),
    ],
    ['metadata.namespace', "metadata.labels['a.b/app']"],
  ),
};
const snippets = {
  'part-2': '2{{ n }}',
  'part-1': '1{{ n }}',
  other: '{{ shared }}',
  loop: '{% render "loop" %}',
};
const compile = (template) => compileTemplates({ files: { main: { template } }, snippets });
const render = (template) => compile(template)(stores, { shared: 'S' });
const NAMES = 'map: "metadata.name" | join: ","';

test.each([
  [`{{ resources.things | ${NAMES} }}`, 'one,six,two,one'],
  [`{{ resources.things | fetch: "a" | ${NAMES} }}`, 'one,six,two'],
  [`{{ resources.things | fetch: "a", "x" | ${NAMES} }}`, 'one,two'],
  ['{% assign one = resources.things | get_single: "a", "y" %}{{ one.metadata.name }}', 'six'],
  ['{{ resources.things | get_single: "a", "x" | default: "nil" }}', 'nil'],
  ['{% render_glob "part-*", n: "!" %}{% render "other" %}', '1!2!S'],
  ['\uFEFF{{ "abc" | matches: "^a" }}', 'true'],
])('%s', (template, expected) => {
  expect(render(template).files.get('main')).toBe(expected);
});

test('a template can write further files', () => {
  expect([...render('{% file "a.pem" %}A{% endfile %}B').files]).toEqual([
    ['a.pem', 'A'],
    ['main', 'B'],
  ]);
});

test.each([
  ['{% fail "no " | append: shared %}', /^no S$/],
  ['{{ resources.thngs }}', /there is no store "thngs"; there are things/],
  ['{% render "absent" %}', /there is no snippet "absent"/],
  ['{% render "loop" %}', /call stack/],
  ['{{ resources.things | fetch: 1, 2, 3 }}', /3 keys are too many/],
  ['{% file "../a" %}{% endfile %}', /the file name "..\/a" must be/],
  [
    '{% file "a" %}1{% endfile %}{% file "a" %}2{% endfile %}',
    /written twice, with different content/,
  ],
])('%s fails', (template, reason) => {
  expect(render(template).failure).toMatch(reason);
});

test.each(['render', 'include', 'layout'])('%s cannot read the disk', (tag) => {
  const file = join(folderWith({ page: 'private' }), 'page');
  expect(render(`{% ${tag} "${file}" %}`).failure).toContain('there is no snippet');
});

test.each([
  '{% for n in (1..100000000) %}{% endfor %}',
  '{% assign a = "a" %}{% for n in (1..26) %}{% assign a = a | append: a %}{% endfor %}',
  '{% assign a = "a" %}{% for n in (1..26) %}{% capture a %}{{ a }}{{ a }}{% endcapture %}{% endfor %}',
  `{% for n in (1..40000) %}${'a'.repeat(1000)}{% endfor %}`,
  `{% file "a" %}{% for n in (1..40000) %}${'a'.repeat(1000)}{% endfor %}{% endfile %}`,
  `{% layout "other" %}{% for n in (1..40000) %}${'a'.repeat(1000)}{% endfor %}`,
])('memory is bounded: %#', (template) => {
  expect(render(template).failure).toContain('memory alloc limit exceeded');
});

test.each([
  `{{ "${'a'.repeat(60)}" | matches: "^(a+)+b" }}`,
  '{% assign all = (1..10000) %}{% for a in all %}{% for b in all %}{% for c in all %}{% endfor %}{% endfor %}{% endfor %}',
])('time is bounded: %#', async (template) => {
  const trial = runTrial({ render: compile(template) }, stores, startDeadline(200));
  await expect(trial).rejects.toThrow('the deadline has passed');
});
