import { aws_sqs, CfnParameter, Fn } from 'aws-cdk-lib';
import { afterEach, expect, test, vi } from 'vitest';
import { Gatehouse } from '../../../infra/aws/index.ts';
import { withClusterAccess } from '../../../shared/lambda/cluster-access.ts';
import { lambdaIn, ownApp } from './apps.ts';
import { domain, naming } from './configs.ts';

afterEach(() => vi.unstubAllEnvs());

function parametersIn(stack) {
  return {
    text: (id) => new CfnParameter(stack, id).valueAsString,
    number: (id) => new CfnParameter(stack, id, { type: 'Number' }).valueAsNumber,
    list: (id) => new CfnParameter(stack, id, { type: 'CommaDelimitedList' }).valueAsList,
  };
}

test('a token is taken wherever a value goes only into the template', () => {
  const { stack, synth } = ownApp();
  const { text, number, list } = parametersIn(stack);
  const sizes = {
    memoryMb: number('Memory'),
    reservedConcurrency: number('Reserved'),
    provisionedConcurrency: number('Warm'),
  };
  new Gatehouse(stack, 'Admission', {
    name: 'platform',
    functions: { naming: { ...naming, ...sizes, inVpc: true } },
    logRetentionDays: number('Days'),
    throttle: { ratePerSecond: number('Rate'), burst: number('Burst') },
    vpc: { subnetIds: list('Subnets'), securityGroupIds: ['sg-0123456789abcdef0', text('Group')] },
    domain: { ...domain, certificateArn: text('Serving'), ownershipCertificateArn: text('Proof') },
    alarmTopicArn: text('Topic'),
  });
  const assembly = synth();
  const first = (type) => assembly.resources(`AWS::${type}`)[0];
  expect(lambdaIn(assembly, 'naming')).toMatchObject({
    MemorySize: { Ref: 'Memory' },
    ReservedConcurrentExecutions: { Ref: 'Reserved' },
    VpcConfig: {
      SubnetIds: { Ref: 'Subnets' },
      SecurityGroupIds: ['sg-0123456789abcdef0', { Ref: 'Group' }],
    },
  });
  expect(lambdaIn(assembly, '_fallback').MemorySize).toBe(512);
  expect(first('Lambda::Alias').ProvisionedConcurrencyConfig).toEqual({
    ProvisionedConcurrentExecutions: { Ref: 'Warm' },
  });
  expect(first('Logs::LogGroup').RetentionInDays).toEqual({ Ref: 'Days' });
  expect(first('ApiGatewayV2::Stage').DefaultRouteSettings).toMatchObject({
    ThrottlingRateLimit: { Ref: 'Rate' },
    ThrottlingBurstLimit: { Ref: 'Burst' },
  });
  expect(first('ApiGatewayV2::DomainName').DomainNameConfigurations).toMatchObject([
    { CertificateArn: { Ref: 'Serving' }, OwnershipVerificationCertificateArn: { Ref: 'Proof' } },
  ]);
  expect(first('CloudWatch::Alarm').AlarmActions).toEqual([{ Ref: 'Topic' }]);
  expect(JSON.stringify(assembly.template)).not.toContain('known-at-deploy-time');
});

test('every other token is refused by its path, together with the other mistakes', () => {
  const { stack } = ownApp();
  const { text, number, list } = parametersIn(stack);
  const props = {
    name: text('Name'),
    functions: {
      naming: {
        use: 'pod-naming',
        params: { pattern: `^${text('Prefix')}-` },
        timeoutSeconds: number('Timeout'),
      },
      labels: {
        use: 'default-labels',
        params: {
          labels: {
            queue: new aws_sqs.Queue(stack, 'Queue'),
            size: `${number('Size')}`,
            raw: Fn.conditionIf('C', 'a', 'b'),
          },
        },
        environment: { 'NO-GOOD': 'a', GATEHOUSE_LAYER_DIR: '/', COUNT: 1 },
      },
      shared: { ...naming, bundle: 'pods', memoryMb: number('Memory') },
    },
    clusters: { prod: { auth: 'none' } },
    exemptNamespaces: [...list('Some'), 'more'],
    exemptions: [{ reason: 'Break glass', groups: list('Groups') }],
    domain: { ...domain, name: text('Host') },
  };
  const problems = problemsOf(() => new Gatehouse(stack, 'Admission', props));
  const refused = problems.filter((message) => message.includes('is known only at deploy time'));
  expect(refused.map((message) => message.split(': ')[0])).toEqual([
    'name',
    'functions.naming.params.pattern',
    'functions.naming.timeoutSeconds',
    'functions.labels.params.labels.queue',
    'functions.labels.params.labels.size',
    'functions.labels.params.labels.raw',
    'functions.shared.memoryMb',
    'exemptNamespaces[0]',
    'exemptions[0].groups',
    'domain.name',
  ]);
  expect(refused[1]).toContain("pass it in the entry's environment, and read process.env");
  expect(problems).toEqual(
    expect.arrayContaining([
      expect.stringContaining('environment["NO-GOOD"]: must be named with a letter'),
      expect.stringContaining('environment.GATEHOUSE_LAYER_DIR: starts with GATEHOUSE_'),
      'functions.labels.environment.COUNT: must be a string',
      expect.stringContaining('clusters.prod.auth: must be one of'),
    ]),
  );
  expect(problems.join('\n')).not.toContain('Token[');
});

test('a token as a key is refused', () => {
  const { stack } = ownApp();
  const labels = { [parametersIn(stack).text('Key')]: 'a' };
  const props = { name: 'platform', functions: { 'default-labels': { params: { labels } } } };
  expect(() => new Gatehouse(stack, 'Admission', props)).toThrow(
    'this key is known only at deploy time',
  );
});

test('a function takes an EKS name from its environment before the one that is baked in', () => {
  vi.stubEnv('GATEHOUSE_EKS_prod_eu', 'Cluster9EE0221C-generated');
  const eksAccount = vi.fn();
  const clusters = { 'prod-eu': { eks: 'known-at-deploy-time-prod-eu' }, lab: { eks: 'lab-eks' } };
  const { transportFor } = withClusterAccess({}, { clusters }, eksAccount);
  for (const cluster of Object.keys(clusters)) transportFor(cluster);
  expect(eksAccount.mock.calls).toEqual([['Cluster9EE0221C-generated'], ['lab-eks']]);
});

function problemsOf(action) {
  try {
    action();
    return [];
  } catch ({ message }) {
    return message.split('\n');
  }
}
