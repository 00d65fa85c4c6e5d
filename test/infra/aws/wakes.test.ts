import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { resolved, synthesize } from '../../harness/assembly.ts';
import { configFile } from '../../harness/files.ts';
import { policies } from '../../harness/policies.ts';
import { everyFeature, naming, withNag } from './configs.ts';
import { identitiesIn } from './released-stack.ts';

const stackWith = (greeter, clusters = { prod: {} }) => {
  const functions = {
    naming,
    census: { use: './census.ts' },
    greeter: { use: './greeter.ts', reservedConcurrency: 10, ...greeter },
  };
  return synthesize(configFile({ functions, clusters, vpc: everyFeature.vpc }, policies), withNag);
};
let woken, scheduled;
beforeAll(() => {
  woken = stackWith({});
  scheduled = stackWith({ wake: false });
});

const lambdaOf = (stack, name) =>
  stack.resources('AWS::Lambda::Function').find((one) => one.FunctionName === `platform-${name}`);
const addedBy = (after, before) => {
  const known = identitiesIn(before.template);
  return identitiesIn(after.template).filter((line) => !known.includes(line));
};

test('waking adds to a stack, and replaces nothing of the schedule', async () => {
  expect(addedBy(scheduled, woken)).toEqual([]);
  expect(woken.resources('AWS::Events::Rule')).toEqual(scheduled.resources('AWS::Events::Rule'));
  const added = addedBy(woken, scheduled).map((line) => `${line.split(' ', 2).join(' ')}\n`);
  await expect(added.join('')).toMatchFileSnapshot('logical-ids-of-wakes.txt');
});

test('more clusters add their tokens and nothing else', () => {
  const added = addedBy(stackWith({}, { prod: {}, a: {}, b: {} }), woken);
  expect(added.map((line) => line.split(' ')[1])).toEqual(
    Array(2).fill('AWS::SecretsManager::Secret'),
  );
});

test('a message stays out of sight for longer than its function can run', () => {
  expect(lambdaOf(woken, 'greeter').Timeout).toBe(900);
  expect(woken.resources('AWS::SQS::Queue')).toMatchObject([
    { QueueName: 'platform_greeter.fifo', FifoQueue: true, VisibilityTimeout: 915 },
  ]);
  expect(woken.resources('AWS::Lambda::EventSourceMapping')).toMatchObject([
    {
      BatchSize: 10,
      FunctionResponseTypes: ['ReportBatchItemFailures'],
      ScalingConfig: { MaximumConcurrency: 9 },
    },
  ]);
  expect(woken.queuedJobs()).toMatchObject([{ name: 'greeter' }]);
});

test('the waker may read tokens and send, and stays out of the VPC', () => {
  const { _wake, greeter, census } = woken.rolePolicies();
  const actionsOf = (statements) => statements.flatMap(({ Action }) => Action);
  expect(actionsOf(_wake).filter((action) => !action.startsWith('logs:'))).toEqual([
    'secretsmanager:GetSecretValue',
    'sqs:SendMessage',
  ]);
  const onQueues = [_wake, greeter, census].map((statements) =>
    statements.filter((one) => actionsOf([one])[0].startsWith('sqs:')).map((one) => one.Resource),
  );
  const arn = 'arn:aws:sqs:us-east-1:123456789012:platform_greeter.fifo';
  expect(onQueues).toEqual([[arn], [arn], []]);
  expect(lambdaOf(woken, '_wake').VpcConfig).toBeUndefined();
});

test('both ends know the queue, and can still be rolled back to a version', () => {
  for (const name of ['_wake', 'greeter']) {
    expect(resolved(lambdaOf(woken, name).Environment.Variables)).toEqual({
      GATEHOUSE_QUEUES: 'https://sqs.us-east-1.amazonaws.com/123456789012',
    });
  }
  expect(JSON.stringify(woken.resources('AWS::Lambda::Alias'))).not.toContain('$LATEST');
});

test("no other function holds the queue's code, and the waker holds none of the job's", () => {
  const codeOf = (stack, name) => {
    const alias = stack
      .resources('AWS::Lambda::Alias')
      .find(({ FunctionName }) => FunctionName.Ref === lambdaOf(stack, name).id);
    return readFileSync(join(stack.functionBehind({ Ref: alias.id }).dir, 'index.mjs'), 'utf8');
  };
  const names = ['naming', 'census', '_fallback', 'greeter', '_wake'];
  expect(names.filter((name) => codeOf(woken, name).includes('AmazonSQS'))).toEqual([
    'greeter',
    '_wake',
  ]);
  expect(codeOf(scheduled, 'greeter')).not.toContain('AmazonSQS');
  expect(codeOf(woken, '_wake')).not.toContain('welcome');
});
