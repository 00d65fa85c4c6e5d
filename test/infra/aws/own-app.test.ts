import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as cdk from 'aws-cdk-lib';
import { beforeAll, describe, expect, test } from 'vitest';
import { Gatehouse } from '../../../infra/aws/index.ts';
import { WATCHDOG_ENVIRONMENT } from '../../../shared/policy/watchdog.ts';
import { folderWith } from '../../harness/files.ts';
import { policies } from '../../harness/policies.ts';
import { lambdaIn, ownApp, statementsOf, warningsIn } from './apps.ts';
import { domain, naming, withNag } from './configs.ts';

const { aws_ec2: ec2, aws_eks: eksV1, aws_eks_v2: eks, aws_iam: iam } = cdk;
const accept = (scope, ...rules) =>
  cdk.Validations.of(scope).acknowledge(
    ...rules.map((rule) => ({ id: `AwsSolutions-${rule}`, reason: "The app's own choice." })),
  );

describe('an app that hands Gatehouse a VPC, an EKS cluster, a topic, certificates and a table', () => {
  let assembly;
  let resolve;
  const given = {};

  beforeAll(() => {
    const { app, stack, synth } = ownApp();
    withNag(app);
    const vpc = new ec2.Vpc(stack, 'Vpc', { maxAzs: 2 });
    const cluster = new eks.Cluster(stack, 'Cluster', {
      vpc,
      version: eks.KubernetesVersion.V1_34,
    });
    const table = new cdk.aws_dynamodb.Table(stack, 'Owners', {
      partitionKey: { name: 'team', type: cdk.aws_dynamodb.AttributeType.STRING },
      pointInTimeRecoverySpecification: { pointInTimeRecoveryEnabled: true },
    });
    const alarmTopic = new cdk.aws_sns.Topic(stack, 'OnCall', { enforceSSL: true });
    const [certificate, ownershipCertificate] = ['Serving', 'Proof'].map(
      (id) => new cdk.aws_certificatemanager.Certificate(stack, id, { domainName: domain.name }),
    );
    // Nothing is acknowledged on the stack or on Gatehouse, so every finding in it would count.
    accept(vpc, 'VPC7');
    accept(cluster, 'EKS1', ...clusterFindings());

    const gatehouse = new Gatehouse(stack, 'Admission', {
      name: 'platform',
      baseDir: folderWith(policies),
      functions: {
        naming,
        frozen: { use: './frozen.ts', environment: { TABLE: table.tableName } },
      },
      clusters: {
        'prod-eu': { access: { eks: cluster }, installOnDeploy: false },
        metal: { auth: 'mtls' },
      },
      vpc,
      alarmTopic,
      domain: {
        name: domain.name,
        truststoreFile: domain.truststoreFile,
        certificate,
        ownershipCertificate,
      },
    });
    table.grantReadData(gatehouse.grantee('frozen'));
    gatehouse
      .metricDenied({ cluster: 'prod-eu' })
      .createAlarm(stack, 'Denials', { threshold: 100, evaluationPeriods: 1 });
    Object.assign(given, {
      vpc,
      cluster,
      table,
      alarmTopic,
      certificate,
      ownershipCertificate,
      gatehouse,
    });
    assembly = synth();
    expect(warningsIn(app).join()).not.toContain('Egress');
    resolve = (value) => stack.resolve(value);
  });

  test("gives the reader the table's name and the cluster's, and a way into both", () => {
    const { Environment, Role } = lambdaIn(assembly, 'frozen');
    const clusterName = resolve(given.cluster.clusterName);
    expect(Environment.Variables).toEqual({
      ...WATCHDOG_ENVIRONMENT,
      TABLE: resolve(given.table.tableName),
      GATEHOUSE_EKS_prod_eu: clusterName,
    });
    expect(assembly.resources('AWS::EKS::AccessEntry')).toContainEqual(
      expect.objectContaining({ ClusterName: clusterName, PrincipalArn: Role }),
    );
    const allowing = (action) =>
      JSON.stringify(statementsOf(assembly, Role).find(({ Action }) => Action.includes(action)));
    expect(allowing('eks:DescribeCluster')).toContain(JSON.stringify(clusterName));
    expect(allowing('dynamodb:GetItem')).toContain(JSON.stringify(resolve(given.table.tableArn)));
    expect(lambdaIn(assembly, 'naming').Environment).toBeUndefined();
    expect(JSON.stringify(statementsOf(assembly, lambdaIn(assembly, 'naming').Role))).not.toContain(
      'dynamodb',
    );
    expect(assembly.resources('AWS::DynamoDB::Table')[0].ResourcePolicy).toBeUndefined();
  });

  test('writes no token into an artifact or a manifest', () => {
    const written = readdirSync(assembly.dir, { recursive: true }).filter((file) =>
      /^(asset|gatehouse).*\.(mjs|json|yaml)$/.test(file),
    );
    expect(written.length).toBeGreaterThan(6);
    expect(
      written.filter((file) => readFileSync(join(assembly.dir, file), 'utf8').includes('{Token[')),
    ).toEqual([]);
    expect(assembly.release.clusters[0]).toMatchObject({
      access: { eks: expect.any(String) },
      accounts: [],
    });
  });

  test("runs the reader in the private subnets, and opens the cluster's endpoint before its route", () => {
    const { SubnetIds, SecurityGroupIds } = lambdaIn(assembly, 'frozen').VpcConfig;
    expect(SubnetIds).toEqual(resolve(given.vpc.privateSubnets.map(({ subnetId }) => subnetId)));
    expect(SecurityGroupIds).toEqual([
      resolve(given.gatehouse.connections.securityGroups[0].securityGroupId),
    ]);
    const rules = assembly.resources('AWS::EC2::SecurityGroupIngress');
    expect(rules).toContainEqual(
      expect.objectContaining({
        GroupId: resolve(given.cluster.clusterSecurityGroupId),
        SourceSecurityGroupId: SecurityGroupIds[0],
        ToPort: 443,
      }),
    );
    const { DependsOn } = assembly
      .resources('AWS::ApiGatewayV2::Integration')
      .find(({ id }) => id.includes('frozen'));
    expect(DependsOn).toEqual(expect.arrayContaining(rules.map(({ id }) => id)));
  });

  test('notifies the topic, whose own policy lets the alarms publish', () => {
    const alarms = assembly
      .resources('AWS::CloudWatch::Alarm')
      .filter(({ id }) => id.startsWith('Admission'));
    expect(alarms.map(({ AlarmActions }) => AlarmActions)).toEqual(
      Array(7).fill([resolve(given.alarmTopic.topicArn)]),
    );
    expect(assembly.resources('AWS::SNS::TopicPolicy')[0].PolicyDocument.Statement).toContainEqual(
      expect.objectContaining({
        Effect: 'Allow',
        Principal: { Service: 'cloudwatch.amazonaws.com' },
      }),
    );
  });

  test('serves the domain with both certificates', () => {
    expect(
      assembly.resources('AWS::ApiGatewayV2::DomainName')[0].DomainNameConfigurations,
    ).toMatchObject([
      {
        CertificateArn: resolve(given.certificate.certificateArn),
        OwnershipVerificationCertificateArn: resolve(given.ownershipCertificate.certificateArn),
      },
    ]);
  });

  test('offers metrics with the dimensions that functions log', () => {
    const { Metrics, ...alarm } = assembly
      .resources('AWS::CloudWatch::Alarm')
      .find(({ id }) => id.startsWith('Denials'));
    expect(Metrics?.[0].MetricStat.Metric ?? alarm).toMatchObject({
      Namespace: 'Gatehouse',
      MetricName: 'Denied',
      Dimensions: [
        { Name: 'cluster', Value: 'prod-eu' },
        { Name: 'deployment', Value: 'platform' },
      ],
    });
    expect(given.gatehouse.metricDuration({ function: 'naming' })).toMatchObject({
      metricName: 'durationMs',
      statistic: 'p99',
      dimensions: { deployment: 'platform', function: 'naming' },
    });
    expect(() => given.gatehouse.metricErrors({ function: 'naming', cluster: 'metal' })).toThrow(
      'not by both',
    );
  });
});

function clusterFindings() {
  const logs = ['api', 'audit', 'authenticator', 'controllerManager', 'scheduler'];
  const managed = [
    'ClusterPolicy',
    'ComputePolicy',
    'BlockStoragePolicy',
    'LoadBalancingPolicy',
    'NetworkingPolicy',
    'WorkerNodePolicy',
  ].map((name) => `AmazonEKS${name}`);
  return [
    ...logs.map((log) => `EKS2[LogExport::${log}]`),
    ...[...managed, 'AmazonEC2ContainerRegistryReadOnly'].map(
      (name) => `IAM4[Policy::arn:<AWS::Partition>:iam::aws:policy/${name}]`,
    ),
  ];
}

test('a cluster of aws-eks in another stack is exported, and its authentication mode is checked', () => {
  const { app, stack, synth } = ownApp();
  const other = new cdk.Stack(app, 'clusters');
  const cluster = new eksV1.Cluster(other, 'Cluster', {
    version: eksV1.KubernetesVersion.V1_34,
    defaultCapacity: 0,
    kubectlLayer: cdk.aws_lambda.LayerVersion.fromLayerVersionArn(
      other,
      'Kubectl',
      'arn:aws:lambda:us-east-1:111122223333:layer:kubectl:1',
    ),
  });
  new Gatehouse(stack, 'Admission', {
    name: 'platform',
    baseDir: folderWith(policies),
    functions: { frozen: { use: './frozen.ts' } },
    clusters: { prod: { access: { eks: cluster } } },
    vpc: cluster.vpc,
  });
  expect(synth().resources('AWS::EKS::AccessEntry')[0].ClusterName).toEqual({
    'Fn::ImportValue': expect.stringMatching(/^clusters:/),
  });
  expect(JSON.stringify(app.synth().getStackByName('platform').messages)).toContain(
    'set its authenticationMode to API_AND_CONFIG_MAP',
  );
});

test('an operator is granted the commands and the logs, and no other secret', () => {
  const { stack, synth } = ownApp();
  const role = new iam.Role(stack, 'Operator', { assumedBy: new iam.AccountRootPrincipal() });
  const gatehouse = new Gatehouse(stack, 'Admission', {
    name: 'platform',
    vendedAccessLog: true,
    clusters: { prod: { access: { eks: 'prod-eu' } }, metal: {} },
  });
  expect([gatehouse.grantOperate(role).success, gatehouse.grantReadLogs(role).success]).toEqual([
    true,
    true,
  ]);
  const assembly = synth();
  expect(
    statementsOf(assembly, stack.resolve(role.roleArn)).map(({ Action, Resource }) => [
      Action,
      JSON.stringify(Resource),
    ]),
  ).toEqual([
    ['cloudformation:DescribeStacks', '{"Ref":"AWS::StackId"}'],
    ['s3:GetObject', expect.stringMatching(/\/[0-9a-f]{64}\.json/)],
    ['s3:GetObject', expect.stringContaining('/gatehouse/platform/history.json')],
    [
      ['secretsmanager:GetSecretValue', 'secretsmanager:PutSecretValue'],
      expect.stringContaining(':secret:gatehouse/platform/callers/*"'),
    ],
    [
      expect.arrayContaining(['secretsmanager:CreateSecret', 'secretsmanager:DeleteSecret']),
      expect.stringContaining(':secret:gatehouse/platform/accounts/*/*"'),
    ],
    ['eks:DescribeCluster', expect.stringMatching(/:eks:.*:cluster\/prod-eu"/)],
    ['logs:FilterLogEvents', expect.stringMatching(/fallbackLogs.*EndpointLogs/)],
  ]);
  const { DestinationArn } = assembly.resources('AWS::ApiGatewayV2::Stage')[0].AccessLogSettings;
  expect(assembly.referredTo('AWS::Logs::LogGroup', DestinationArn).LogGroupName).toBe(
    '/aws/vendedlogs/gatehouse/platform/_access',
  );
  expect(() => gatehouse.grantee('nothing')).toThrow('no Lambda holds "nothing"');
  expect(() => gatehouse.connections).toThrow('needs the prop vpc to be an IVpc');
});

test('constructs that cannot work together are reported at once', () => {
  const { app, stack } = ownApp({}, { env: { region: 'eu-west-1' } });
  const far = new cdk.Stack(app, 'far', { env: { region: 'us-east-1' } });
  const props = {
    name: 'platform',
    clusters: {
      prod: {
        access: { eks: eks.Cluster.fromClusterAttributes(far, 'Cluster', { clusterName: 'prod' }) },
      },
    },
    vpc: new ec2.Vpc(stack, 'Vpc'),
    vpcSubnets: { subnetType: ec2.SubnetType.PUBLIC },
    alarmTopic: new cdk.aws_sns.Topic(stack, 'Topic'),
    alarmTopicArn: 'arn:aws:sns:eu-west-1:111122223333:other',
    domain: {
      name: domain.name,
      certificateArn: domain.certificateArn,
      ownershipCertificateArn: domain.certificateArn,
    },
  };
  expect(() => new Gatehouse(stack, 'Admission', props)).toThrow(
    /^alarmTopic: give it or alarmTopicArn, not both\nvpcSubnets: selects public subnets.*\nclusters.prod.access.eks: is in the region us-east-1, and this stack in eu-west-1.*\ndomain.ownershipCertificateArn: applies only with a truststoreFile.*$/,
  );
});

test('an ARN in access.eks is refused, with the remedy', () => {
  const clusters = { prod: { access: { eks: 'arn:aws:eks:eu-west-1:111122223333:cluster/prod' } } };
  expect(() => new Gatehouse(ownApp().stack, 'Admission', { name: 'platform', clusters })).toThrow(
    'clusters.prod.access.eks: must be a name, not an ARN; give the part after cluster/',
  );
});

test('a job in a VPC that runs too seldom to stay active gets a warning', () => {
  const { stack } = ownApp();
  new Gatehouse(stack, 'Admission', {
    name: 'platform',
    baseDir: folderWith(policies),
    functions: { census: { use: './census.ts', everyMinutes: 30 * 24 * 60 } },
    vpc: { subnetIds: ['subnet-0123456789abcdef0'], securityGroupIds: ['sg-0123456789abcdef0'] },
  });
  expect(JSON.stringify(stack.node.findAll().map(({ node }) => node.metadata))).toContain(
    'set everyMinutes to 10080 or less',
  );
});

test('tokenCacheSeconds changes nothing at its default, and otherwise every function', () => {
  const [unset, usual, longer] = [undefined, 60, 900].map((tokenCacheSeconds) => {
    const { stack, synth } = ownApp();
    const functions = { naming };
    new Gatehouse(stack, 'Admission', { name: 'platform', functions, tokenCacheSeconds });
    return synth();
  });
  expect(usual.template).toEqual(unset.template);
  expect(unset.release).not.toHaveProperty('tokenCacheSeconds');
  expect(longer.release.tokenCacheSeconds).toBe(900);
  // A new version starts new instances, which is how the manual ends a leaked token early.
  const versions = [unset, longer].flatMap((one) => one.resources('AWS::Lambda::Version'));
  expect(new Set(versions.map(({ id }) => id)).size).toBe(4);
});
