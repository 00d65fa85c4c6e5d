import { beforeAll, expect, test } from 'vitest';
import { synthesize } from '../../harness/assembly.ts';
import { configFile } from '../../harness/files.ts';
import { policies } from '../../harness/policies.ts';

let stack;
const owned = (owner, type) => stack.resources(type).find(({ id }) => id.includes(owner));

beforeAll(() => {
  const functions = { frozen: { use: './frozen.ts' }, census: { use: './census.ts' } };
  const clusters = { prod: { access: { eks: 'prod-eks' } } };
  stack = synthesize(configFile({ functions, clusters }, policies));
});

test("a function's route comes after its permission and its way into a cluster", () => {
  const integration = owned('frozen', 'AWS::ApiGatewayV2::Integration');
  expect(JSON.stringify(owned('frozen', 'AWS::ApiGatewayV2::Route').Target)).toContain(
    integration.id,
  );
  expect(integration.DependsOn).toEqual(
    ['AWS::EKS::AccessEntry', 'AWS::Lambda::Permission'].map((type) => owned('frozen', type).id),
  );
});

test('a job that Lambda kills, and that so logs nothing, raises the alarm', () => {
  const { Metrics, EvaluationPeriods } = owned('JobFailures', 'AWS::CloudWatch::Alarm');
  expect(
    Metrics.map(({ Expression, MetricStat }) => Expression ?? MetricStat.Metric),
  ).toMatchObject([
    'FILL(logged, 0) + FILL(killed0, 0)',
    { MetricName: 'JobFailures' },
    { Namespace: 'AWS/Lambda', MetricName: 'Errors', Dimensions: [{ Value: 'platform-census' }] },
  ]);
  expect(EvaluationPeriods).toBeGreaterThan(15);
});
