import { resolve } from 'node:path';
import { Aws, Duration } from 'aws-cdk-lib';
import { AccessLogFormat } from 'aws-cdk-lib/aws-apigateway';
import * as gateway from 'aws-cdk-lib/aws-apigatewayv2';
import { HttpLambdaIntegration } from 'aws-cdk-lib/aws-apigatewayv2-integrations';
import { Certificate } from 'aws-cdk-lib/aws-certificatemanager';
import { CfnPermission, type IFunction } from 'aws-cdk-lib/aws-lambda';
import type { LogGroup } from 'aws-cdk-lib/aws-logs';
import { Asset } from 'aws-cdk-lib/aws-s3-assets';
import { Construct, type IDependable } from 'constructs';
import type { BuiltRoute } from '../artifacts/build.ts';
import type { Deployment } from '../config/deployment.ts';
import { accessLogGroupName } from '../config/resource-names.ts';
import { awsNameOf } from '../config/stacks.ts';
import { acknowledge } from './acknowledge.ts';
import { createLogGroup } from './deployed-function.ts';

/** The path holds a token, so it is not logged. Neither are error messages, which may quote it. */
const ACCESS_LOG_FIELDS = {
  requestId: '$context.requestId',
  route: '$context.routeKey',
  status: '$context.status',
  sourceIp: '$context.identity.sourceIp',
  integrationLatency: '$context.integrationLatency',
  responseLatency: '$context.responseLatency',
};

/** The one HTTP API in front of every webhook. */
export class Endpoint extends Construct {
  readonly api: gateway.HttpApi;
  readonly accessLogs: LogGroup;
  readonly domain?: gateway.DomainName;
  /** The API's own host name. */
  readonly host: string;

  constructor(scope: Construct, id: string, deployment: Deployment) {
    super(scope, id);
    const { config, clusters } = deployment;
    const name = awsNameOf(deployment);
    this.api = new gateway.HttpApi(this, 'Api', {
      apiName: name,
      createDefaultStage: false,
      disableExecuteApiEndpoint: clusters.every(({ auth }) => auth === 'mtls'),
    });
    this.host = `${this.api.apiId}.execute-api.${Aws.REGION}.${Aws.URL_SUFFIX}`;
    this.accessLogs = createLogGroup(
      this,
      deployment,
      accessLogGroupName(name, config.vendedAccessLog),
    );
    this.domain = this.#createDomain(deployment);
    this.api.addStage('Stage', {
      stageName: '$default',
      autoDeploy: true,
      throttle: config.throttle && {
        rateLimit: config.throttle.ratePerSecond,
        burstLimit: config.throttle.burst,
      },
      domainMapping: this.domain && { domainName: this.domain },
      accessLogSettings: {
        destination: new gateway.LogGroupLogDestination(this.accessLogs),
        format: AccessLogFormat.custom(JSON.stringify(ACCESS_LOG_FIELDS)),
      },
    });
  }

  /**
   * Sends a route's calls to `target`. The route's logical IDs come from `owner`.
   *
   * A route whose function cannot answer blocks a cluster's writes, while calls for a missing route
   * reach the fallback and are allowed. So CloudFormation must create the route after everything
   * that the function `needs`, and delete it first.
   */
  addRoute(
    owner: Construct,
    target: IFunction,
    { key, timeoutMs }: BuiltRoute,
    needs: readonly IDependable[],
  ): void {
    const [, path] = key.split(' ');
    const route = new gateway.HttpRoute(owner, 'Route', {
      httpApi: this.api,
      routeKey: path
        ? gateway.HttpRouteKey.with(path, gateway.HttpMethod.POST)
        : gateway.HttpRouteKey.DEFAULT,
      integration: new HttpLambdaIntegration('Integration', target, {
        timeout: Duration.millis(timeoutMs),
      }),
    });
    const parts = route.node.findAll();
    const permissions = parts.filter((part) => part instanceof CfnPermission);
    // The integration waits, and the route for it: when a policy moves to another Lambda, only the
    // integration changes.
    parts
      .find((part) => part instanceof gateway.CfnIntegration)
      ?.node.addDependency(...permissions, ...needs);
    acknowledge(
      route,
      'APIG4',
      'An API server cannot sign for a gateway authorizer, so the function authenticates its caller.',
    );
  }

  #createDomain({ config: { domain }, baseDir }: Deployment): gateway.DomainName | undefined {
    if (!domain) return undefined;
    const truststore = domain.truststoreFile
      ? new Asset(this, 'Truststore', { path: resolve(baseDir, domain.truststoreFile) })
      : undefined;
    return new gateway.DomainName(this, 'Domain', {
      domainName: domain.name,
      certificate: Certificate.fromCertificateArn(this, 'Certificate', domain.certificateArn),
      ownershipCertificate: domain.ownershipCertificateArn
        ? Certificate.fromCertificateArn(this, 'Ownership', domain.ownershipCertificateArn)
        : undefined,
      securityPolicy: gateway.SecurityPolicy.TLS_1_2,
      mtls: truststore && { bucket: truststore.bucket, key: truststore.s3ObjectKey },
    });
  }
}
