import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { App } from 'aws-cdk-lib';
import { createStack } from '../../infra/aws/index.ts';
import { ACCOUNT } from './aws-calls.ts';
import { folderWith } from './files.ts';

const readJson = (...path) => JSON.parse(readFileSync(join(...path), 'utf8'));

export const STACK_ID = `arn:aws:cloudformation:us-east-1:${ACCOUNT}:stack/platform/id`;

const PSEUDO_PARAMETERS = {
  'AWS::AccountId': ACCOUNT,
  'AWS::Partition': 'aws',
  'AWS::Region': 'us-east-1',
  'AWS::StackId': STACK_ID,
  'AWS::URLSuffix': 'amazonaws.com',
};

/** A template's value as it is in the tests' account. A reference to a resource becomes its logical ID. */
export function resolved(value) {
  if (typeof value !== 'object') return value;
  if (Array.isArray(value)) return value.map(resolved);
  const { Ref, 'Fn::Join': parts, 'Fn::Sub': text, 'Fn::GetAtt': attribute } = value;
  if (Ref) return PSEUDO_PARAMETERS[Ref] ?? Ref;
  if (parts) return resolved(parts[1]).join(parts[0]);
  if (text) return text.replace(/\$\{(.+?)\}/g, (_, name) => resolved({ Ref: name }));
  if (attribute) return attribute.join('.');
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, resolved(each)]));
}

export function synthesize(configFile, prepare = () => {}) {
  const app = new App({ outdir: folderWith() });
  prepare(app);
  const { stackName } = createStack(app, configFile);
  return readAssembly(app.synth().directory, stackName);
}

/** What `cdk deploy` would create, read from a cloud assembly's template and assets alone. */
export function readAssembly(dir, stackName = 'platform') {
  const templateFile = join(dir, `${stackName}.template.json`);
  const template = readJson(templateFile);
  const assets = Object.values(readJson(dir, `${stackName}.assets.json`).files);
  /** What a resource's `DependsOn` lists, and what those list in turn. */
  function waitsFor(id) {
    const found = new Set(template.Resources[id].DependsOn);
    for (const each of found)
      for (const next of template.Resources[each].DependsOn ?? []) found.add(next);
    return [...found];
  }
  const resources = (type) =>
    Object.entries(template.Resources)
      .filter(([, { Type }]) => Type === type)
      .map(([id, { Properties, DependsOn }]) => ({
        id,
        DependsOn: DependsOn && waitsFor(id),
        ...Properties,
      }));
  const referredTo = (type, value) =>
    resources(type).find(({ id }) => JSON.stringify(value).includes(`"${id}"`));
  const assetAt = (location) => {
    const found = assets.find(({ destinations }) =>
      JSON.stringify(location).includes(Object.values(destinations)[0].objectKey),
    );
    return join(dir, found.source.path);
  };

  const nameOf = (lambda) => lambda.FunctionName.slice(stackName.length + 1);

  function withQueueArn(statement) {
    const queue = resources('AWS::SQS::Queue').find(({ id }) => statement.Resource === `${id}.Arn`);
    const Resource = `arn:aws:sqs:us-east-1:${ACCOUNT}:${queue?.QueueName}`;
    return queue ? { ...statement, Resource } : statement;
  }

  /** The statements of each function's role, by the function's name. */
  function rolePolicies() {
    const policies = ['AWS::IAM::Policy', 'AWS::IAM::ManagedPolicy'].flatMap(resources);
    const statementsOf = ({ id }) =>
      policies
        .filter(({ Roles = [] }) => Roles.some(({ Ref }) => Ref === id))
        .flatMap(({ PolicyDocument }) => resolved(PolicyDocument.Statement))
        .map(withQueueArn);
    return Object.fromEntries(
      resources('AWS::Lambda::Function').map((lambda) => [
        nameOf(lambda),
        statementsOf(referredTo('AWS::IAM::Role', lambda.Role)),
      ]),
    );
  }

  /**
   * The function behind a reference to an alias, as the local gateway takes one. It signs with its
   * name as the access key, so that its calls can be held against its own role.
   */
  function functionBehind(reference, env) {
    const alias = referredTo('AWS::Lambda::Alias', reference);
    const lambda = referredTo('AWS::Lambda::Function', alias.FunctionName);
    return {
      name: nameOf(lambda),
      dir: assetAt(lambda.Code.S3Key),
      memoryMb: lambda.MemorySize,
      timeoutSeconds: lambda.Timeout,
      reservedConcurrency: lambda.ReservedConcurrentExecutions,
      env: {
        ...env,
        AWS_ACCESS_KEY_ID: nameOf(lambda),
        ...resolved(lambda.Environment?.Variables),
      },
    };
  }

  const routes = (env) =>
    resources('AWS::ApiGatewayV2::Route').map(({ RouteKey, Target }) => {
      const { IntegrationUri, TimeoutInMillis } = referredTo(
        'AWS::ApiGatewayV2::Integration',
        Target,
      );
      return {
        key: RouteKey,
        timeoutMs: TimeoutInMillis,
        target: functionBehind(IntegrationUri, env),
      };
    });

  /** The functions behind queues, as the local queues take them. */
  const queuedJobs = (env) =>
    resources('AWS::Lambda::EventSourceMapping').map(({ FunctionName, EventSourceArn }) => ({
      ...functionBehind(FunctionName, env),
      visibilitySeconds: referredTo('AWS::SQS::Queue', EventSourceArn).VisibilityTimeout,
    }));

  const [, releaseOutput] = Object.entries(template.Outputs).find(([key]) =>
    key.endsWith('Release'),
  );
  const release = readJson(assetAt(releaseOutput.Value));
  const releaseUrl = resolved(releaseOutput.Value);
  return {
    dir,
    templateFile,
    template,
    release,
    releaseUrl,
    resources,
    referredTo,
    functionBehind,
    routes,
    queuedJobs,
    rolePolicies,
  };
}

/** The variables that Lambda's role and region would supply, aimed at a loopback endpoint. */
export function awsEnvironment(endpoint) {
  const dummies = Object.entries(process.env).filter(([name]) => name.startsWith('AWS_'));
  return { ...Object.fromEntries(dummies), AWS_ENDPOINT_URL: endpoint };
}
