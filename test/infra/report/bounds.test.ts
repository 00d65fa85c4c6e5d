import { expect, test } from 'vitest';
import { checked, reportOn, simulatorFor } from '../../harness/check.ts';
import { pod } from '../../harness/objects.ts';

const simulator = simulatorFor(
  { functions: { edit: { use: './edit.ts' }, crash: { use: './crash.ts', mode: 'warn' } } },
  {
    'edit.ts': `import { defineMutator, Pod } from 'gatehouse';
      export default defineMutator({ on: [Pod], mutate({ object: { metadata } }) {
        for (const key in metadata.annotations) metadata.annotations[key] = 'new'; } });`,
    'crash.ts': `import { defineValidator, Pod } from 'gatehouse';
      export default defineValidator({ on: [Pod], validate({ name }) { throw new Error(name); } });`,
  },
);

function sprawling(length) {
  const long = '😀'.repeat(length);
  const keys = Array.from({ length: 150 }, (_, at) => [`${at}${long}`, 'old']);
  const object = pod({ name: long, namespace: long, annotations: Object.fromEntries(keys) });
  return `# Source: ${long}\n${JSON.stringify(object)}`;
}

test.each(['text', 'json', 'sarif', 'junit', 'html'])(
  'in %s, longer names make no longer entry',
  async (output) => {
    const lengthAt = async (length) =>
      (await reportOn(sprawling(length), [simulator], { output, verbose: true })).length;
    expect(await lengthAt(1200)).toBe(await lengthAt(600));
  },
);

test('a text is cut between characters, and the last change counts the rest', async () => {
  const [{ name, changes }] = (await checked(sprawling(600), simulator)).results;
  expect(name).toBe(`${'😀'.repeat(511)}…`);
  expect([changes.length, changes.at(-1)]).toEqual([100, 'and 51 more']);
});

test('the last problem counts the rest', async () => {
  const { problems } = await checked('a: 1\n---\n'.repeat(1005), simulator);
  expect(problems.slice(1000)).toEqual([{ message: 'and 5 more problems in files' }]);
});
