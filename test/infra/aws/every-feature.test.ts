import { dirname, join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { packagePath } from '../../../infra/package-root.ts';
import { synthesize } from '../../harness/assembly.ts';
import { configFile } from '../../harness/files.ts';
import { CACHE } from '../../harness/install-parts.ts';
import { describeWith, programPath } from '../../harness/parts.ts';
import { run } from '../../harness/processes.ts';
import { domain, everyFeature, files, scanner, withNag } from './configs.ts';

let full;
beforeAll(() => {
  full = synthesize(configFile(everyFeature, files), withNag);
});

const lambdaNamed = (name) =>
  full
    .resources('AWS::Lambda::Function')
    .find(({ FunctionName }) => FunctionName === `platform-${name}`);

describe('a config with every feature', () => {
  test("keeps the logical IDs and token rule that users' stacks hold", async () => {
    // Versions are named after their code, and are meant to change.
    const ids = Object.entries(full.template.Resources)
      .filter(([, { Type }]) => Type !== 'AWS::Lambda::Version')
      .map(([id, { Type }]) => `${id} ${Type}\n`);
    await expect(ids.sort().join('')).toMatchFileSnapshot('logical-ids.txt');
    expect(full.resources('AWS::SecretsManager::Secret')[0]).toMatchObject({
      Name: 'gatehouse/platform/callers/prod',
    });
    expect(full.resources('AWS::SecretsManager::Secret')[0].GenerateSecretString).toEqual({
      SecretStringTemplate: '{}',
      GenerateStringKey: 'token',
      ExcludePunctuation: true,
      PasswordLength: 40,
    });
  });

  test.each([
    ['naming', ['callers/*'], /^(logs|secretsmanager):/],
    ['frozen', ['callers/*', 'accounts/frozen/*'], /^(logs|secretsmanager|eks|ec2):/],
    ['census', ['accounts/census/*'], /^(logs|secretsmanager|eks|ec2):/],
    ['scanner', ['callers/*'], /^(logs|secretsmanager|ecr):/],
  ])('the role of %s holds only what it declares', (name, secrets, services) => {
    const role = full.referredTo('AWS::IAM::Role', lambdaNamed(name).Role);
    const { Statement } = full
      .resources('AWS::IAM::Policy')
      .find(({ Roles }) => Roles[0].Ref === role.id).PolicyDocument;
    expect(role.ManagedPolicyArns).toBeUndefined();
    expect(
      Statement.flatMap(({ Action }) => Action).filter((action) => !services.test(action)),
    ).toEqual([]);
    expect(JSON.stringify(Statement).match(/(?<=gatehouse\/platform\/)[^"]+/g)).toEqual(secrets);
  });

  test('sets memory, concurrency, throttling, the VPC and the layer', () => {
    expect(lambdaNamed('naming')).toMatchObject({
      MemorySize: 1024,
      ReservedConcurrentExecutions: 20,
      Timeout: 27,
    });
    expect(full.resources('AWS::Lambda::Alias')[0].ProvisionedConcurrencyConfig).toEqual({
      ProvisionedConcurrentExecutions: 2,
    });
    expect(full.resources('AWS::ApiGatewayV2::Stage')[0].DefaultRouteSettings).toMatchObject({
      ThrottlingRateLimit: 500,
      ThrottlingBurstLimit: 1000,
    });
    expect([lambdaNamed('naming').VpcConfig, lambdaNamed('frozen').VpcConfig.SubnetIds]).toEqual([
      undefined,
      everyFeature.vpc.subnetIds,
    ]);
    expect(lambdaNamed('scanner')).toMatchObject({
      Architectures: ['x86_64'],
      Layers: [expect.anything()],
      Environment: { Variables: { GATEHOUSE_LAYER_DIR: '/opt' } },
    });
  });

  test('gives each reader an EKS group of its own', () => {
    expect(
      full
        .resources('AWS::EKS::AccessEntry')
        .flatMap(({ KubernetesGroups }) => KubernetesGroups ?? []),
    ).toEqual(['gatehouse:platform:frozen', 'gatehouse:platform:census']);
  });

  test('schedules a job once for each cluster that has it on', () => {
    const rules = full.resources('AWS::Events::Rule').filter(({ id }) => id.includes('Schedule'));
    expect(rules.map(({ ScheduleExpression }) => ScheduleExpression)).toEqual([
      'rate(10 minutes)',
      'rate(10 minutes)',
    ]);
    expect(
      rules.flatMap(({ Targets }) => Targets.map(({ Input }) => JSON.parse(Input).cluster)),
    ).toEqual(['prod', 'metal', 'lab-1', 'lab-2', 'lab-3', 'lab-4']);
  });

  test('calls each alias in the VPC daily, unless it has a schedule of its own', async () => {
    const targets = full
      .resources('AWS::Events::Rule')
      .filter(({ ScheduleExpression }) => ScheduleExpression === 'rate(1 day)')
      .flatMap(({ Targets }) => Targets)
      .map(({ Arn, Input }) => ({ ...full.functionBehind(Arn), event: JSON.parse(Input) }));
    expect(targets.map(({ name }) => name)).toEqual(['frozen', '_installer']);

    const [{ dir, event }] = targets;
    const call = `const { handler } = await import(process.argv[1]); await handler(${JSON.stringify(event)});`;
    const { stdout } = await run(process.execPath, [
      '--input-type=module',
      '-e',
      call,
      join(dir, 'index.mjs'),
    ]);
    const line = JSON.parse(stdout);
    expect(line).toMatchObject({ event: 'refused', status: 404, BadRequests: 1 });
    const alarms = JSON.stringify(full.resources('AWS::CloudWatch::Alarm'));
    expect(alarms).not.toContain('BadRequests');
  });

  test('removes the webhooks before anything that serves them', () => {
    const [{ DependsOn }] = full.resources('Custom::GatehouseWebhooks');
    const types = [
      'AWS::ApiGatewayV2::Route',
      'AWS::ApiGatewayV2::Stage',
      'AWS::Lambda::Permission',
      'AWS::SecretsManager::Secret',
      'AWS::EKS::AccessEntry',
    ];
    const serving = types.flatMap(full.resources).map(({ id }) => id);
    expect(DependsOn).toEqual(
      expect.arrayContaining(serving.filter((id) => !id.includes('installerKeepActive'))),
    );
  });

  test('sends only mtls clusters to the domain that demands a certificate', () => {
    expect(
      full.resources('AWS::ApiGatewayV2::DomainName')[0].MutualTlsAuthentication.TruststoreUri,
    ).toBeDefined();
    expect(full.release.clusters.filter(({ host }) => host)).toMatchObject([
      { name: 'metal', host: domain.name },
    ]);
    expect(full.resources('AWS::ApiGatewayV2::Api')[0].DisableExecuteApiEndpoint).toBe(false);
    const onlyMtls = synthesize(
      configFile({ functions: {}, domain, clusters: { metal: { auth: 'mtls' } } }),
    );
    expect(onlyMtls.resources('AWS::ApiGatewayV2::Api')[0].DisableExecuteApiEndpoint).toBe(true);
  });

  test('keeps the path out of access logs, and makes every alarm notify', () => {
    const { Format } = full.resources('AWS::ApiGatewayV2::Stage')[0].AccessLogSettings;
    expect(Format).toContain('$context.routeKey');
    expect(Format).not.toMatch(/path|error/i);
    expect(
      full.resources('AWS::CloudWatch::Alarm').map(({ AlarmActions }) => AlarmActions),
    ).toEqual(Array(7).fill([everyFeature.alarmTopicArn]));
  });

  test('publishes a new version when only the layer has changed', () => {
    const versionWith = (program) => {
      const config = { functions: { scanner: { use: './scanner.ts' } } };
      const assembly = synthesize(
        configFile(config, { ...files, 'layers/tools/bin/tool': program }),
      );
      return assembly.resources('AWS::Lambda::Version')[0].id;
    };
    const [first, same, changed] = ['1', '1', '2'].map(versionWith);
    expect([same === first, changed === first]).toEqual([true, false]);
  });

  test('says how to build a layer that is missing', () => {
    const file = configFile(
      { functions: { scanner: { use: './scanner.ts' } } },
      { 'scanner.ts': scanner },
    );
    expect(() => synthesize(file)).toThrow(
      /scanner needs the tools layer, .* build it with `make tools`/,
    );
  });
});

describeWith(['cfn-lint'], 'cfn-lint', () => {
  test('passes this template, the shipped one and that of a woken job', async () => {
    // conda-forge's entry script is broken, so its module is called with the Python beside it.
    const linter = programPath('cfn-lint');
    const [program, ...args] = linter.startsWith(CACHE)
      ? [join(dirname(linter), 'python'), '-c', 'from cfnlint.runner import main; main()']
      : [linter];
    const result = await run(program, [
      ...args,
      '--template',
      synthesize(packagePath('gatehouse.yaml')).templateFile,
      full.templateFile,
      synthesize(configFile({ functions: { greeter: { use: './greeter.ts' } } }, files))
        .templateFile,
    ]);
    expect(result).toMatchObject({ code: 0, stdout: '' });
  });
});
