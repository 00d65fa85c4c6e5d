import { Duration, FileSystem, RemovalPolicy } from 'aws-cdk-lib';
import type { Role } from 'aws-cdk-lib/aws-iam';
import * as lambda from 'aws-cdk-lib/aws-lambda';
import { LogGroup } from 'aws-cdk-lib/aws-logs';
import { Construct } from 'constructs';
import { LAYER_VARIABLE } from '../../shared/lambda/settings.ts';
import type { BuiltFunction } from '../artifacts/build.ts';
import type { Deployment } from '../config/deployment.ts';
import { lambdaName, logGroupName } from '../config/resource-names.ts';
import { acknowledge } from './acknowledge.ts';
import { createFunctionRole, type Grant, VPC_GRANT } from './function-role.ts';

export interface DeployedFunctionProps {
  readonly deployment: Deployment;
  readonly built: BuiltFunction;
  readonly grants: readonly Grant[];
  readonly layer?: lambda.ILayerVersion;
}

/** The name is the deployment's own, so a group that outlived its function would block its return. */
export function createLogGroup(
  scope: Construct,
  { name, config }: Deployment,
  owner: string,
): LogGroup {
  return new LogGroup(scope, 'Logs', {
    logGroupName: logGroupName(name, owner),
    retention: config.logRetentionDays,
    removalPolicy: RemovalPolicy.DESTROY,
  });
}

/** One artifact as a Lambda, with a role and a log group of its own. */
export class DeployedFunction extends Construct {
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
    const vpc = built.inVpc ? deployment.config.vpc : undefined;
    this.role = createFunctionRole(this, vpc ? [...grants, VPC_GRANT] : grants);
    this.logGroup = createLogGroup(this, deployment, built.name);
    this.logGroup.grantWrite(this.role);
    this.handler = new lambda.Function(this, 'Function', {
      functionName: lambdaName(deployment.name, built.name),
      description: built.description?.slice(0, 256),
      runtime: lambda.Runtime.NODEJS_24_X,
      architecture:
        built.layer?.architecture === 'x86_64'
          ? lambda.Architecture.X86_64
          : lambda.Architecture.ARM_64,
      code: lambda.Code.fromAsset(built.dir),
      handler: 'index.handler',
      memorySize: built.memoryMb,
      timeout: Duration.seconds(built.timeoutSeconds),
      reservedConcurrentExecutions: built.reservedConcurrency,
      role: this.role,
      logGroup: this.logGroup,
      ...(layer && { layers: [layer], environment: { [LAYER_VARIABLE]: '/opt' } }),
      currentVersionOptions: { removalPolicy: RemovalPolicy.RETAIN },
    });
    // By ID, because importing a VPC takes a lookup and so an account.
    if (vpc) (this.handler.node.defaultChild as lambda.CfnFunction).vpcConfig = vpc;
    // Otherwise a rebuilt layer would publish no version, and the alias would keep the old one.
    if (built.layer) this.handler.invalidateVersionBasedOn(FileSystem.fingerprint(built.layer.dir));
    this.live = this.handler.addAlias('live', {
      provisionedConcurrentExecutions: built.provisionedConcurrency,
    });
    acknowledge(
      this.handler,
      'L1',
      'The runtime is pinned, so that upgrading CDK does not change it.',
    );
  }
}
