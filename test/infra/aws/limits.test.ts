import { CfnWaitConditionHandle, NestedStack } from 'aws-cdk-lib';
import { expect, test } from 'vitest';
import { Gatehouse } from '../../../infra/aws/index.ts';
import { ownApp } from './apps.ts';

test('more than 500 resources fail synthesis, with the remedy', () => {
  const { stack, synth } = ownApp();
  const clusters = Object.fromEntries(Array.from({ length: 480 }, (_, at) => [`edge-${at}`, {}]));
  new Gatehouse(stack, 'Admission', { name: 'platform', clusters });
  expect(synth).toThrow(
    /has 50\d resources, and CloudFormation takes 500; put policies in bundles, or split/,
  );
});

test.each([
  ['a stack', (stack) => stack],
  ['a nested stack', (stack) => new NestedStack(stack, 'Nested')],
])('%s of more than a million bytes fails synthesis, with the remedy', (_, scopeIn) => {
  const { stack, synth } = ownApp();
  const scope = scopeIn(stack);
  new Gatehouse(scope, 'Admission', { name: 'platform' });
  // Fewer than a million characters.
  new CfnWaitConditionHandle(scope, 'Later').addMetadata('filler', 'é'.repeat(500_000));
  expect(synth).toThrow(/has 10\d{5} bytes, and CloudFormation takes 1000000; set the context/);
});
