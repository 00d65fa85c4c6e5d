import { expect, test } from 'vitest';
import podNaming from '../../../functions/pod-naming/index.ts';
import { testPolicy } from '../../../shared/testing/index.ts';

const policy = testPolicy(podNaming, { params: { pattern: 'kuku' } });
const rename = (name) =>
  `metadata.name: "${name}" does not match /kuku/; rename the Pod so that it does`;
const changePrefix =
  'metadata.generateName: "web-" gives a name that does not match /kuku/; change this prefix, or the name of the workload that owns the Pod, so that it does';

test.each([
  [{ name: 'kuku-1' }, []],
  [{ name: 'my-kuku' }, []],
  [{ name: 'web-1' }, [rename('web-1')]],
  [{ generateName: 'kuku-' }, []],
  [{ generateName: 'web-' }, [changePrefix]],
  [{ generateName: 'web-', name: 'web-x7k2p' }, [changePrefix]],
  [{ generateName: 'kuku-', name: 'web-1' }, [rename('web-1')]],
])('%j', async (metadata, messages) => {
  expect((await policy.create({ metadata })).messages).toEqual(messages);
});

test('a Pod that exists already can still be updated', async () => {
  const existing = { metadata: { name: 'web-1' } };
  expect(await policy.update(existing, existing)).toMatchObject({ allowed: true, warnings: [] });
});

test('a pattern that backtracks without end is interrupted', async () => {
  const options = { params: { pattern: '^(a+)+$' }, timeoutSeconds: 1, allowFailure: true };
  const result = await testPolicy(podNaming, options).create({
    metadata: { name: `${'a'.repeat(60)}-` },
  });
  expect(result).toMatchObject({ verdict: 'timeout', allowed: false });
});

test.each([
  ['^(web|batch)-v?1', true],
  [`^${'a?'.repeat(40)}${'a'.repeat(40)}$`, false],
  [`^${'(a|a)'.repeat(40)}$`, false],
])('%s is bounded: %j', (pattern, bounded) => {
  expect(podNaming.declare({ pattern }).bounded).toBe(bounded);
});

test('a pattern of many optional parts is interrupted', async () => {
  const pattern = `^${'a?'.repeat(40)}${'a'.repeat(40)}$`;
  const options = { params: { pattern }, timeoutSeconds: 1, allowFailure: true };
  const result = await testPolicy(podNaming, options).create({
    metadata: { name: `${'a'.repeat(60)}-` },
  });
  expect(result).toMatchObject({ verdict: 'timeout', allowed: false });
});

test.each(['a?', '[a-z]?', '(ab)?', '\\d*'])('a long run of %s is refused at load', (part) => {
  const issuesOf = (count) =>
    podNaming.params.safeParse({ pattern: part.repeat(count) }).error?.issues;
  expect(issuesOf(40)).toBeUndefined();
  expect(issuesOf(41)).toMatchObject([{ message: expect.stringContaining('optional parts') }]);
});
