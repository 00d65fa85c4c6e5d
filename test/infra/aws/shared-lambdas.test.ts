import { aws_sqs } from 'aws-cdk-lib';
import { expect, test, vi } from 'vitest';
import { buildDeployment, NO_POLICIES } from '../../../infra/artifacts/build.ts';
import { Gatehouse } from '../../../infra/aws/index.ts';
import { folderWith } from '../../harness/files.ts';
import { lambdaIn, ownApp, statementsOf } from './apps.ts';
import { naming } from './configs.ts';

// The stack follows what was built, so these tests say outright which Lambda holds what.
vi.mock('../../../infra/artifacts/build.ts', { spy: true });

const lambda = (name, held, served) => ({
  ...NO_POLICIES,
  name,
  dir: folderWith({ 'index.mjs': `// ${name}` }),
  memoryMb: 512,
  timeoutSeconds: 9,
  holds: held.map((policy) => ({ name: policy, entry: policy })),
  routes: served.map((policy) => ({
    name: policy,
    key: `POST /${policy}/{caller+}`,
    timeoutMs: 9000,
  })),
});

function deploy(built, environments = {}) {
  vi.mocked(buildDeployment).mockReturnValueOnce(built);
  const { stack, synth } = ownApp();
  const functions = Object.fromEntries(
    ['one', 'two'].map((name) => [name, { ...naming, environment: environments[name] }]),
  );
  return {
    stack,
    synth,
    gatehouse: new Gatehouse(stack, 'Admission', { name: 'platform', functions }),
  };
}

const pods = () => lambda('pods', ['one', 'two'], ['one', 'two']);

test.each([
  ['has no Lambda of its own', () => [pods()]],
  ['keeps its own Lambda', () => [pods(), lambda('one', ['one'], [])]],
])(
  'a policy that joins a bundle and %s keeps its route, which waits for the permission',
  (_, built) => {
    const before = deploy([
      lambda('one', ['one'], ['one']),
      lambda('two', ['two'], ['two']),
    ]).synth();
    const { gatehouse, synth } = deploy(built());
    const after = synth();
    for (const type of ['AWS::ApiGatewayV2::Route', 'AWS::ApiGatewayV2::Integration']) {
      const [was, is] = [before, after].map((stack) =>
        stack
          .resources(type)
          .map(({ id }) => id)
          .sort(),
      );
      expect(is).toEqual(was);
    }
    for (const { DependsOn, IntegrationUri } of after.resources('AWS::ApiGatewayV2::Integration')) {
      expect(after.referredTo('AWS::Lambda::Permission', DependsOn).FunctionName).toEqual(
        IntegrationUri,
      );
      expect(after.functionBehind(IntegrationUri).name).toBe('pods');
    }
    expect(gatehouse.functions.one).toBe(gatehouse.functions.pods);
  },
);

test("an entry's environment and grants reach every Lambda that holds it, and no other", () => {
  const built = [pods(), lambda('audit', ['audit', 'one'], []), lambda('two', ['two'], [])];
  const { stack, gatehouse, synth } = deploy(built, {
    one: { AA: '1', SAME: 'x' },
    two: { SAME: 'x' },
  });
  const queue = new aws_sqs.Queue(stack, 'Queue');
  gatehouse.addEnvironment('one', 'QUEUE', queue.queueUrl);
  queue.grantSendMessages(gatehouse.grantee('one'));
  const assembly = synth();
  const ofOne = [{ AA: '1', SAME: 'x', QUEUE: stack.resolve(queue.queueUrl) }, true];
  expect(
    built
      .map(({ name }) => lambdaIn(assembly, name))
      .map(({ Environment, Role }) => [
        Environment.Variables,
        JSON.stringify(statementsOf(assembly, Role)).includes('sqs:SendMessage'),
      ]),
  ).toEqual([ofOne, ofOne, [{ SAME: 'x' }, false]]);
  expect(assembly.resources('AWS::SQS::QueuePolicy')).toEqual([]);
});

test('entries that share a Lambda cannot give a variable two values', () => {
  const conflict = (key) =>
    `functions.two.environment.${key}: one gives it another value in the Lambda pods, which holds both; use one value, or two names`;
  expect(() => deploy([pods()], { one: { AA: '1', BB: '1' }, two: { AA: '2', BB: '2' } })).toThrow(
    `${conflict('AA')}\n${conflict('BB')}`,
  );
  const { gatehouse } = deploy([pods()], { one: { AA: '1' } });
  expect(() => gatehouse.addEnvironment('two', 'AA', '2')).toThrow(conflict('AA'));
});
