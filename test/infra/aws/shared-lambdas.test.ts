import { aws_sqs } from 'aws-cdk-lib';
import { expect, test } from 'vitest';
import { Gatehouse } from '../../../infra/aws/index.ts';
import { WATCHDOG_ENVIRONMENT } from '../../../shared/policy/watchdog.ts';
import { folderWith } from '../../harness/files.ts';
import { policies } from '../../harness/policies.ts';
import { lambdaIn, ownApp, statementsOf } from './apps.ts';
import { naming } from './configs.ts';

const member = { ...naming, bundle: 'pods' };

function deploy(functions) {
  const { stack, synth } = ownApp();
  const props = { name: 'platform', functions, baseDir: folderWith(policies) };
  return { stack, synth, gatehouse: new Gatehouse(stack, 'Admission', props) };
}

test('a policy that joins a bundle keeps its route, which waits for the permission', () => {
  const before = deploy({ one: naming, two: naming }).synth();
  const { gatehouse, synth } = deploy({ one: member, two: { ...member, keepOwnFunction: true } });
  const after = synth();
  for (const type of ['AWS::ApiGatewayV2::Route', 'AWS::ApiGatewayV2::Integration']) {
    const [was, is] = [before, after].map((stack) => stack.resources(type).map(({ id }) => id));
    expect(is).toEqual(expect.arrayContaining(was));
  }
  for (const { DependsOn, IntegrationUri } of after.resources('AWS::ApiGatewayV2::Integration')) {
    expect(after.referredTo('AWS::Lambda::Permission', DependsOn).FunctionName).toEqual(
      IntegrationUri,
    );
  }
  expect(Object.fromEntries(after.routes().map(({ key, target }) => [key, target.name]))).toEqual({
    'POST /one/{caller+}': 'pods-validator',
    'POST /two/{caller+}': 'two',
    'POST /pods-validator/{caller+}': 'pods-validator',
    $default: '_fallback',
  });
  expect(gatehouse.functions.one).toBe(gatehouse.functions['pods-validator']);
});

test("a bundle has the rights and the watchdog that any member needs, and the queries' log group", () => {
  const assembly = deploy({
    one: member,
    frozen: { use: './frozen.ts', bundle: 'pods' },
    scan: {
      use: 'ecr-scan',
      bundle: 'pods',
      params: { registries: ['111122223333.dkr.ecr.us-east-1.amazonaws.com'] },
    },
  }).synth();
  const { Role, Environment } = lambdaIn(assembly, 'pods-validator');
  const rights = JSON.stringify(statementsOf(assembly, Role));
  expect(rights).toContain('accounts/pods-validator/');
  expect(rights).toContain('ecr:DescribeImageScanFindings');
  expect(Environment.Variables).toEqual(WATCHDOG_ENVIRONMENT);
  expect(assembly.resources('AWS::Logs::QueryDefinition')[0].LogGroupNames).toEqual([
    '/gatehouse/platform/pods-validator',
  ]);
});

test("an entry's environment and grants reach every Lambda that holds it, and no other", () => {
  const { stack, gatehouse, synth } = deploy({
    one: { ...member, environment: { AA: '1', SAME: 'x' } },
    two: { ...member, keepOwnFunction: true, environment: { SAME: 'x' } },
    audit: {},
  });
  const queue = new aws_sqs.Queue(stack, 'Queue');
  gatehouse.addEnvironment('one', 'QUEUE', queue.queueUrl);
  queue.grantSendMessages(gatehouse.grantee('one'));
  const assembly = synth();
  const ofOne = [{ AA: '1', SAME: 'x', QUEUE: stack.resolve(queue.queueUrl) }, true];
  expect(
    ['pods-validator', 'audit', 'two']
      .map((name) => lambdaIn(assembly, name))
      .map(({ Environment, Role }) => [
        Environment.Variables,
        JSON.stringify(statementsOf(assembly, Role)).includes('sqs:SendMessage'),
      ]),
  ).toEqual([ofOne, ofOne, [{ SAME: 'x' }, false]]);
  expect(assembly.resources('AWS::SQS::QueuePolicy')).toEqual([]);
});

test('entries that share a Lambda cannot give a variable two values', () => {
  const conflict = (key) =>
    `functions.two.environment.${key}: one gives it another value in the Lambda pods-validator, which holds both; use one value, or two names`;
  const setting = (environment) => ({ ...member, environment });
  expect(() =>
    deploy({ one: setting({ AA: '1', BB: '1' }), two: setting({ AA: '2', BB: '2' }) }),
  ).toThrow(`${conflict('AA')}\n${conflict('BB')}`);
  const { gatehouse } = deploy({ one: setting({ AA: '1' }), two: member });
  expect(() => gatehouse.addEnvironment('two', 'AA', '2')).toThrow(conflict('AA'));
});
