// What an app's second deploy needs of its first.
import * as cdk from 'aws-cdk-lib';
import { expect, test } from 'vitest';
import { Gatehouse, loadDeployment } from '../../../infra/aws/index.ts';
import { configFile, folderWith } from '../../harness/files.ts';
import { policies } from '../../harness/policies.ts';
import { lambdaIn, ownApp, warningsIn } from './apps.ts';
import { naming } from './configs.ts';

const baseDir = folderWith(policies);
const frozen = { use: './frozen.ts' };
const parameter = (stack) => new cdk.CfnParameter(stack, 'Value').valueAsString;

function deploy(propsIn) {
  const { app, stack, synth } = ownApp();
  new Gatehouse(stack, 'Admission', { name: 'platform', baseDir, ...propsIn(stack) });
  return { ...synth(), warnings: warningsIn(app) };
}

test("an alias follows $LATEST where a token's new value would not publish a version", () => {
  const { resources, warnings } = deploy((stack) => {
    const environment = { TABLE: `table-${parameter(stack)}` };
    return {
      functions: {
        literal: { ...naming, environment: { WHERE: `in-${stack.region}`, TEXT: '{"Ref":"x"}' } },
        token: { ...naming, environment },
        warm: { ...naming, environment, provisionedConcurrency: 1 },
      },
    };
  });
  const latest = resources('AWS::Lambda::Alias').filter((one) => one.FunctionVersion === '$LATEST');
  expect(latest.map(({ id }) => id)).toEqual([expect.stringContaining('token')]);
  expect(warnings).toEqual([expect.stringContaining('provisionedConcurrency needs a version')]);
});

const idsFor = (clustersIn) => {
  const { resources } = deploy((stack) => ({ functions: { frozen }, clusters: clustersIn(stack) }));
  return ['AWS::EKS::AccessEntry', 'Custom::GatehouseWebhooks']
    .flatMap(resources)
    .map(({ id }) => id)
    .filter((id) => id.startsWith('Admission'));
};
const installed = (access) => ({ access, installOnDeploy: true });

test("a cluster's access entries keep their IDs when its name gives way to a construct or a token", () => {
  const before = idsFor(() => ({ prod: installed({ eks: 'prod-eks' }) }));
  const { Cluster, KubernetesVersion } = cdk.aws_eks_v2;
  const props = { clusterName: 'prod-eks', version: KubernetesVersion.V1_34 };
  expect(before).toHaveLength(3);
  expect(
    idsFor((stack) => ({ prod: installed({ eks: new Cluster(stack, 'Eks', props) }) })),
  ).toEqual(before);
  expect(
    idsFor((stack) => ({ prod: installed({ eks: parameter(stack), eksKey: 'prod-eks' }) })),
  ).toEqual(before);
});

test("and when a token's entry is renamed", () => {
  const during = idsFor((stack) => {
    const access = { eks: parameter(stack) };
    return { prod: { access }, live: installed(access) };
  });
  expect(during).toEqual(idsFor((stack) => ({ prod: installed({ eks: parameter(stack) }) })));
});

test("an entry's environment keeps Gatehouse's options, and stays within Lambda's rules", () => {
  const environment = { NODE_OPTIONS: '--enable-source-maps', LONG: 'x'.repeat(4096) };
  const assembly = deploy(() => ({ functions: { frozen: { ...frozen, environment } } }));
  expect(lambdaIn(assembly, 'frozen').Environment.Variables.NODE_OPTIONS).toBe(
    '--no-force-async-hooks-checks --enable-source-maps',
  );
  expect(assembly.warnings).toContainEqual(expect.stringContaining('Lambda takes 4096'));
  expect(() =>
    deploy(() => ({ functions: { naming: { ...naming, environment: { AWS_REGION: 'x' } } } })),
  ).toThrow('functions.naming.environment.AWS_REGION: is set by Lambda');
});

test("alarms may use an encrypted topic's key, or synthesis says that they may not", () => {
  const withKey = (keyIn) =>
    deploy((stack) => ({
      alarmTopic: new cdk.aws_sns.Topic(stack, 'Topic', { masterKey: keyIn(stack) }),
    }));
  const own = withKey((stack) => new cdk.aws_kms.Key(stack, 'Key'));
  expect(own.resources('AWS::KMS::Key')[0].KeyPolicy.Statement).toContainEqual(
    expect.objectContaining({ Principal: { Service: 'cloudwatch.amazonaws.com' } }),
  );
  expect(own.warnings).toEqual([]);
  const managed = withKey((stack) =>
    cdk.aws_kms.Alias.fromAliasName(stack, 'Key', 'alias/aws/sns'),
  );
  expect(managed.warnings).toEqual([expect.stringContaining("only if its key's policy")]);
});

test('a prop beside a config file is not dropped in silence', () => {
  const { app, stack } = ownApp();
  const deployment = loadDeployment(configFile({ functions: {} }));
  new Gatehouse(stack, 'Admission', {
    deployment,
    alarmTopic: new cdk.aws_sns.Topic(stack, 'Topic'),
  });
  expect(warningsIn(app)).toEqual([
    expect.stringContaining('alarmTopic is ignored beside deployment'),
  ]);
});
