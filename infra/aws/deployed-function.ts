import { Aspects, Duration, FeatureFlags, FileSystem, RemovalPolicy } from 'aws-cdk-lib';
import type { Role } from 'aws-cdk-lib/aws-iam';
import * as lambda from 'aws-cdk-lib/aws-lambda';
import { LogGroup } from 'aws-cdk-lib/aws-logs';
import { Construct } from 'constructs';
import { LAYER_VARIABLE } from '../../shared/lambda/settings.ts';
import type { BuiltFunction } from '../artifacts/build.ts';
import type { Deployment } from '../config/deployment.ts';
import { LIVE_ALIAS, lambdaName, logGroupName } from '../config/resource-names.ts';
import { awsNameOf } from '../config/stacks.ts';
import { acknowledge } from './acknowledge.ts';
import { codeIn } from './assets.ts';
import { followDeployTimeValues } from './deploy-time-values.ts';
import { createFunctionRole, type Grant, VPC_GRANT } from './function-role.ts';
import { keepActive } from './keep-active.ts';

const LAYER_VERSION_FLAG = '@aws-cdk/aws-lambda:recognizeLayerVersion';
/** Lambda takes 256 characters, and the version's hash is appended. */
const MAX_DESCRIPTION_LENGTH = 210;

export interface DeployedFunctionProps {
  readonly deployment: Deployment;
  readonly built: BuiltFunction;
  readonly grants: readonly Grant[];
  readonly layer?: lambda.ILayerVersion;
}

/** The group is deleted with its owner, because its name is fixed and a kept one would block a new one. */
export function createLogGroup(scope: Construct, { config }: Deployment, name: string): LogGroup {
  return new LogGroup(scope, 'Logs', {
    logGroupName: name,
    retention: config.logRetentionDays,
    removalPolicy: RemovalPolicy.DESTROY,
  });
}

/** One artifact as a Lambda, with a role and a log group of its own. */
export class DeployedFunction extends Construct {
  readonly built: BuiltFunction;
  readonly role: Role;
  readonly logGroup: LogGroup;
  readonly handler: lambda.Function;
  /** What routes and schedules call. Pointing it at an older version is a rollback. */
  readonly live: lambda.Alias;

  constructor(
    scope: Construct,
    id: string,
    { deployment, built, grants, layer }: DeployedFunctionProps,
  ) {
    super(scope, id);
    this.built = built;
    const vpc = built.inVpc ? deployment.config.vpc : undefined;
    this.role = createFunctionRole(this, vpc ? [...grants, VPC_GRANT] : grants);
    this.logGroup = createLogGroup(
      this,
      deployment,
      logGroupName(awsNameOf(deployment), built.name),
    );
    this.logGroup.grantWrite(this.role);
    this.handler = new lambda.Function(this, 'Function', {
      functionName: lambdaName(awsNameOf(deployment), built.name),
      description: built.description?.slice(0, MAX_DESCRIPTION_LENGTH),
      runtime: lambda.Runtime.NODEJS_24_X,
      architecture:
        built.layer?.architecture === 'x86_64'
          ? lambda.Architecture.X86_64
          : lambda.Architecture.ARM_64,
      code: codeIn(built.dir),
      handler: 'index.handler',
      memorySize: built.memoryMb,
      timeout: Duration.seconds(built.timeoutSeconds),
      reservedConcurrentExecutions: built.reservedConcurrency,
      role: this.role,
      logGroup: this.logGroup,
      layers: layer && [layer],
      environment: { ...built.environment, ...(layer && { [LAYER_VARIABLE]: '/opt' }) },
      currentVersionOptions: { removalPolicy: RemovalPolicy.RETAIN },
    });
    // The VPC is set by its IDs, because importing one takes a lookup, which needs an account.
    if (vpc) (this.handler.node.defaultChild as lambda.CfnFunction).vpcConfig = vpc;
    // Otherwise a rebuilt layer would publish no version, and the alias would keep the old one.
    if (built.layer) this.handler.invalidateVersionBasedOn(FileSystem.fingerprint(built.layer.dir));
    describeByVersion(this.handler);
    this.live = this.handler.addAlias(LIVE_ALIAS, {
      provisionedConcurrentExecutions: built.provisionedConcurrency,
    });
    followDeployTimeValues(this.handler, this.live);
    if (vpc) keepActive(this, this.live, built);
    acknowledge(
      this.handler,
      'L1',
      'The runtime is pinned, so that upgrading CDK does not change it.',
    );
  }
}

/**
 * A feature flag can change a version's logical ID and leave its function as it was, and Lambda
 * refuses a second version of an unchanged function. With the version's hash in the function's
 * description, the two change together. Given the flag's present value, the aspect always applies.
 */
function describeByVersion(handler: lambda.Function): void {
  const isEnabled = FeatureFlags.of(handler).isEnabled(LAYER_VERSION_FLAG);
  Aspects.of(handler).add(new lambda.FunctionVersionUpgrade(LAYER_VERSION_FLAG, isEnabled));
}
