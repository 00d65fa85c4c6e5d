import { readFileSync } from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { packagePath } from '../../../infra/package-root.ts';
import { synthesize } from '../../harness/assembly.ts';
import { configFile } from '../../harness/files.ts';
import { everyFeature, files, withNag } from './configs.ts';
import { identitiesIn, releasedIdentities } from './released-stack.ts';

const { context } = JSON.parse(readFileSync(packagePath('cdk.json'), 'utf8'));
const stacks = {};

beforeAll(() => {
  const file = configFile(everyFeature, files);
  stacks.without = synthesize(file);
  stacks.with = synthesize(file, (app) => {
    for (const [flag, value] of Object.entries(context)) app.node.setContext(flag, value);
    withNag(app);
  });
});

test.each(['without', 'with'])(
  'a released stack keeps every logical ID and token %s the feature flags',
  (flags) => {
    const now = identitiesIn(stacks[flags].template);
    expect(releasedIdentities().filter((line) => !now.includes(line))).toEqual([]);
  },
);

test('the feature flags give no function a new version without changing the function', () => {
  const [before, after] = [stacks.without, stacks.with].map((stack) =>
    stack.resources('AWS::Lambda::Version').map(({ id, FunctionName }) => ({
      id,
      description: stack.referredTo('AWS::Lambda::Function', FunctionName).Description,
    })),
  );
  expect(before).toHaveLength(6);
  for (const [index, { id, description }] of before.entries()) {
    expect(after[index].id).not.toBe(id);
    expect(after[index].description).not.toBe(description);
  }
});
